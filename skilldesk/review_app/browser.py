"""Opens the app in the browser of the person who started it."""

import os
import sys
import threading
import webbrowser


def can_open_browser() -> bool:
    """Only a person at this machine's screen gets one. With no display, a text browser would take the terminal."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def open_browser(url: str) -> None:
    # Some browsers' commands return only when the browser is closed.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
