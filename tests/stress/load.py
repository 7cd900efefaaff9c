"""Clients routing through a server while another process revokes and admits one entry."""

import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.programs import SKILLDESK, serving


def _decide(*arguments):
    ran = subprocess.run([SKILLDESK, *arguments, "--yes", "--json"], check=True, capture_output=True)
    return json.loads(ran.stdout)[0]["sequence"]


def run(name, task, clients, seconds):
    stop, answers, revoked_spans = threading.Event(), [], []

    def client(url):
        with httpx.Client(timeout=30) as http:
            while not stop.is_set():
                sent = time.monotonic()
                try:
                    result = http.post(f"{url}/route", json={"task": task}).raise_for_status().json()
                    names = [*result["picks"], *(candidate["name"] for candidate in result["candidates"])]
                except httpx.HTTPError:
                    names = None
                answers.append((sent, time.monotonic(), names))

    with serving() as server, ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, server.url) for _ in range(clients)]
        try:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                sequence = _decide("revoke", name)
                start = time.monotonic()
                time.sleep(0.7)
                revoked_spans.append((start, time.monotonic()))
                _decide("undo", str(sequence))
        finally:
            stop.set()
        for future in running:
            future.result()

    while_revoked = [names for sent, got, names in answers if any(a <= sent and got <= b for a, b in revoked_spans)]
    return {
        "requests": len(answers),
        "errors": sum(names is None for *_, names in answers),
        "revocations": len(revoked_spans),
        "served": sum(name in (names or []) for *_, names in answers),
        "while_revoked": len(while_revoked),
        "revoked_served": sum(name in (names or []) for names in while_revoked),
    }
