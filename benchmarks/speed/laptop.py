"""A keystroke through the local router, and the hook on a busy machine: python -m benchmarks.speed.laptop"""

import http.client
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import asdict

from benchmarks.common import fresh_home, medians, ratio, scratch, skilldesk
from benchmarks.quality.routing_sets import TEAM_REQUESTS, corpus_skills
from skilldesk.home import Home
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.hook.launching import find_or_start_router, stop_router
from tests.programs import SKILLDESK
from tests.support import eventually

ENTRIES, PROMPTS = 1000, 40
BARE_SERVER = """
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\n{}")

server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def connected_laptop():
    """Returns its home, and requests that its skills serve."""
    fresh_home()
    skills = list({skill.name: skill for skill in corpus_skills() if skill.description}.values())[:ENTRIES]
    rows = (json.dumps({"name": s.name, "description": s.description, "body": s.body}) for s in skills)
    (roster := scratch() / "roster.jsonl").write_text("\n".join(rows))
    skilldesk("import", roster, "--yes", "--reason", "Trial")
    skilldesk("export", export := scratch())
    home = Home(fresh_home(CLAUDE_CONFIG_DIR=str(scratch())))
    skilldesk("connect", export, "--agent", "claude-code", "--no-timer", "--yes")
    labels = {skill.label for skill in skills}
    return home, [request.task for request in TEAM_REQUESTS if request.expect & labels and request.language == "en"]


def poster(port, token, *, keep_open):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    place = asdict(Caller(str(scratch()), "claude-code", EntrySource.TEAM_OR_INSTALLED))

    def post(draft):
        body = json.dumps({"prompt": draft, "place": place}).encode()
        connection.request("POST", "/typeahead", body, {"Authorization": f"Bearer {token}"})
        reply = json.loads(connection.getresponse().read())
        if not keep_open:
            connection.close()
        return reply

    return post


def keystrokes(home, tasks):
    address = find_or_start_router(home)
    drafts = [task[:length] for task in tasks[::15] for length in range(8, min(len(task), 120), 2)]
    with subprocess.Popen([sys.executable, "-c", BARE_SERVER], stdout=subprocess.PIPE) as server:
        port = int(server.stdout.readline())
        for keep_open, label in ((False, "a connection each"), (True, "one connection")):
            ours, bare = (poster(own, address.token, keep_open=keep_open) for own in (address.port, port))
            assert ours(tasks[0])["view"]["rows"], "the band showed nothing"
            ratio(f"A keystroke at {ENTRIES:,} entries, {label}", *medians([ours, bare], drafts), "2×")
        server.kill()


def noted(tasks):
    def hook(task):
        event = json.dumps({"prompt": task, "cwd": str(scratch())}).encode()
        return subprocess.run([SKILLDESK, "hook"], input=event, capture_output=True).stdout

    return [task for task in tasks if hook(task)]


def busy_hook(label, tasks):
    idle = noted(tasks)
    with ExitStack() as stack:
        for _ in range(os.cpu_count()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        busy = noted(idle)
    print(f"The hook {label}, every core busy: notes for {len(busy)} of the {len(idle)} that get one idle; target 95%")


if __name__ == "__main__":
    home, tasks = connected_laptop()
    some = tasks[:: len(tasks) // PROMPTS]
    try:
        keystrokes(home, tasks)
        busy_hook("with the band's router", some)
    finally:
        stop_router(home)
    eventually(lambda: not home.router_address.exists())
    busy_hook("alone", some)
