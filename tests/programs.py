"""Running skilldesk and PostgreSQL, for tests and benchmarks alike."""

import getpass
import json
import multiprocessing
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import ROOT, eventually, free_port, is_listening

SKILLDESK = str(Path(sys.executable).with_name("skilldesk"))
AMBIENT = ("SKILLDESK_", "ANTHROPIC_", "GITHUB_", "GH_", "TYPESAFE_", "CLAUDE", "CODEX_", "GIT_", "OPENAI_", "PG")
AMBIENT += ("AWS_", "CLOUDSDK_", "CLOUD_ML_", "GOOGLE_", "GEMINI_", "COPILOT_")
_BASE_URLS = "GITHUB_URL GITHUB_API_URL JUDGE_API_URL ROUTER_CLAUDE_URL ROUTER_JEV_URL ROUTER_HUB_URL"

# Held but never listened on, so that whatever is aimed at it is refused at once.
_held = socket.socket()
_held.bind(("127.0.0.1", 0))
NOWHERE = f"http://127.0.0.1:{_held.getsockname()[1]}"
OFFLINE = {f"SKILLDESK_{name}": NOWHERE for name in _BASE_URLS.split()} | {
    "SKILLDESK_GITHUB_WATCH": "[]",
    "SKILLDESK_GITHUB_RETRY_SECONDS": "0",
    "ORT_DISABLE_TELEMETRY": "1",
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}


@contextmanager
def running(command, port=None, env=None):
    """A program in the background, once it listens on `port`. `output()` gives what it has printed."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        process.output = lambda: Path(log.name).read_text(errors="replace")
        try:
            eventually(lambda: not port or process.poll() is not None or is_listening(port))
            assert not port or process.poll() is None, process.output()
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def stop_routers(folder):
    """The hook of a connected laptop starts one, which would stay for half an hour."""
    if any(folder.glob("*/router.log")) and shutil.which("pkill"):
        subprocess.run(["pkill", "-f", f"local-router --home {re.escape(str(folder))}/"])


@contextmanager
def serving(env=None):
    port = free_port()
    with running([SKILLDESK, "serve", "--port", port], port, env) as process:
        process.url = f"http://127.0.0.1:{port}"
        home = Path((os.environ | (env or {}))["SKILLDESK_HOME"])
        eventually((home / "server.json").exists)
        yield process


@contextmanager
def app_running(*arguments, env=None, port=None, program=SKILLDESK):
    port, server_port = port or free_port(), free_port()
    env = {"SKILLDESK_SERVER_PORT": str(server_port)} | (env or {})
    with running([program, "up", *arguments, "--port", port], port, env) as process:
        process.url, process.server_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{server_port}"
        # The address to open first in each browser.
        process.link = eventually(lambda: re.search(r"Review at (\S+)", process.output()))[1]
        yield process


def hook(prompt, *flags, event=None, command=None, patience=40):
    """The note, with the hook's deadlines `patience` times as long. Any exit code but 0 fails the test."""
    event = (
        json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(Path.cwd()), "prompt": prompt})
        if event is None
        else event
    )
    path = os.pathsep.join(filter(None, [str(ROOT / "tests/patient"), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "HOOK_PATIENCE": str(patience)}
    command = command or [SKILLDESK, "hook", *flags]
    ran = subprocess.run(command, input=event, env=env, text=True, capture_output=True, timeout=120)
    assert ran.returncode == 0 and "sitecustomize" not in ran.stderr, ran.stderr
    reply = json.loads(ran.stdout or "{}")
    # The message is for the person. Any other key could block the prompt.
    assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
    if "hookSpecificOutput" not in reply:
        return ""
    output = reply["hookSpecificOutput"]
    assert output["hookEventName"] == "UserPromptSubmit"
    return output["additionalContext"]


def forking():
    """Processes that start with everything imported, so that a kill or a race lands in the work itself."""
    context = multiprocessing.get_context("forkserver")
    package = ROOT / "skilldesk"
    files = [file.relative_to(ROOT).with_suffix("") for file in package.rglob("[a-z]*.py")]
    own = [".".join(file.parts) for file in files if not {"review_app", "server", "migrations"} & set(file.parts)]
    context.set_forkserver_preload(["anthropic", "onnxruntime", "tokenizers", "alembic.command", *own])
    return context


def postgres_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres_cluster():
    """A server of its own. Yields a function that gives the URL of a new database, empty or a template's copy."""
    import psycopg

    programs, port = postgres_programs(), free_port()
    user = "postgres" if getpass.getuser() == "root" else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def new_database(template="template1"):
            name = f"db_{os.urandom(6).hex()}"
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
            return f"{server}/{name}"

        server = f"postgresql://skilldesk@127.0.0.1:{port}"
        run("initdb", "-U", "skilldesk", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off -c max_connections=300"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
