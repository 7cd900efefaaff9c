"""Skills, folders and git repositories to test on."""

import itertools
import json
import os
import random
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
_PORTS_EACH = 200
# Chromium refuses some ports up to 10080.
_FIRST_PORT = 11_000 + _PORTS_EACH * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
# Shuffled, so that two runs at once seldom meet.
_PORTS = itertools.cycle(random.sample(range(_FIRST_PORT, _FIRST_PORT + _PORTS_EACH), _PORTS_EACH))
MIT = "MIT License\n\nPermission is hereby granted, free of charge, to any person.\n"
DESCRIPTIONS = {
    "pdf-forms": "Fill in PDF forms and flatten their fields. Use when a PDF has form fields to complete.",
    "docker-slim": "Shrink Docker images with multi-stage builds. Use when a container image is too large.",
    "mastodon": "Post a status to Mastodon with images and content warnings. Use when asked to toot or post.",
    "pg-migrate": "Write PostgreSQL schema migrations that avoid table locks. Use when adding a column or index.",
    "slides": "Build a PowerPoint slide deck with speaker notes. Use when asked for a presentation.",
}
REQUESTS = {
    "pdf-forms": "fill in the form fields of this PDF",
    "docker-slim": "shrink my docker image, it is too large",
    "mastodon": "post this status to Mastodon",
    "pg-migrate": "write a PostgreSQL migration that adds an index without locks",
    "slides": "build a PowerPoint slide deck with speaker notes",
}


def skill(name, body=None, description=None, front=""):
    description = description or DESCRIPTIONS.get(name, f"Handle {name} records and reports. Use when {name} comes up.")
    body = f"# {name}\n\n{description}\n\n1. Run `{name} --check`.\n2. Verify the output.\n" if body is None else body
    return f"---\nname: {name}\ndescription: {json.dumps(description)}\n{front}---\n{body}"


def skills(*names):
    return {f"skills/{name}/SKILL.md": skill(name) for name in names or DESCRIPTIONS} | {"LICENSE": MIT}


@dataclass
class Link:
    target: str


@dataclass
class Script:
    text: str = "#!/bin/sh\necho hello\n"


def write(folder, files):
    """None deletes a file."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif content is not None:
            data = content.text if isinstance(content, Script) else content
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
            path.chmod(0o755 if isinstance(content, Script) else 0o644)
    return folder


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


class GitRepository:
    def __init__(self, folder):
        self.folder, self.url = folder, f"file://{folder}"
        if not (folder / ".git").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.run("init", "-q", "-b", "main", "--template=")

    def run(self, *arguments, **variables):
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | variables
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=environment, check=True, capture_output=True
        ).stdout.decode()

    @property
    def head(self):
        # Read from disk where possible, since a benchmark asks ten thousand times.
        git = self.folder / ".git"
        branch = git / (git / "HEAD").read_text().removeprefix("ref: ").strip()
        return (branch.read_text() if branch.exists() else self.run("rev-parse", "--revs-only", "HEAD")).strip()

    def commit(self, files, *options, date=None):
        write(self.folder, files)
        self.run("add", "-A", "--force")
        return self.commit_index(*options, date=date)

    def commit_folder(self, folder):
        self.run(f"--work-tree={folder}", "add", "-A", "--force")
        return self.commit_index()

    def commit_index(self, *options, date=None):
        dated = {"GIT_COMMITTER_DATE": f"{date}T12:00:00Z"} if date else {}
        self.run("commit", "-q", "--allow-empty", "-m", "A change", *options, **dated)
        return self

    def tree(self, commit):
        items = []
        for line in self.run("ls-tree", "-r", "-t", "-l", "-z", commit).split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, kind, sha, size = about.split()
            items.append({"path": path, "mode": mode, "type": kind, "sha": sha})
            items[-1] |= {"size": int(size)} if kind == "blob" else {}
        return items


def free_port():
    """It stays free until its program starts: no other worker has it, and the system hands out only higher ones."""
    for port in itertools.islice(_PORTS, _PORTS_EACH):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(check, seconds=60):
    """The check's first true value. The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def listed(cli, *options):
    return [row["name"] for row in cli.json("queue", *options)]
