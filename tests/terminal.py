"""A real terminal, in tmux."""

import shlex
import subprocess
import tempfile
from contextlib import contextmanager

from tests.support import eventually


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self._socket, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def run(self, line, folder=".", environment=None):
        alone = (
            shlex.join(["env", "-i", "TERM=xterm-256color", *map("=".join, environment.items())]) if environment else ""
        )
        self.tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", str(folder), f"{alone} {line}")

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, text):
        try:
            return eventually(lambda: text in (screen := self.tmux("capture-pane", "-p")) and screen)
        except AssertionError:
            raise AssertionError(f"{text!r} never came:\n{self.tmux('capture-pane', '-p')}") from None


@contextmanager
def opened_terminal():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield (terminal := Terminal(f"{folder}/socket"))
        finally:
            terminal.tmux("kill-server")
