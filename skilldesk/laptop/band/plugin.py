"""The Claude Code plugin that draws the band, as files."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.request import getproxies_environment

from skilldesk.home import Home
from skilldesk.skills.files import File, digest_of

PLUGIN_NAME = "skilldesk-band"
PLUGIN_SUMMARY = "Shows the likely skills and subagents above the prompt box as you type."
PLUGIN_FOLDER = Path(__file__).with_name("band_plugin")
_MANIFEST = ".claude-plugin/plugin.json"
_LAUNCH = "hooks/launch.ts"


def plugin_files(home: Home | None = None, program: Sequence[str] = ()) -> list[File]:
    """With a home, the plugin runs `program` on it. For a marketplace, it runs the `skilldesk` on the PATH."""
    paths = [_MANIFEST, *sorted(f"hooks/{file.name}" for file in (PLUGIN_FOLDER / "hooks").iterdir())]
    files = {path: (PLUGIN_FOLDER / path).read_bytes() for path in paths}
    if home:
        values = {"program": list(program), "home": ["--home", str(home.folder)]}
        lines = (f"export const {name}: string[] = {json.dumps(value)}\n" for name, value in values.items())
        files[_LAUNCH] = "".join(lines).encode()
    # Claude Code updates a plugin only when its version differs.
    version = f"1.0.{int(digest_of(File(*item) for item in files.items())[:12], 16)}"
    files[_MANIFEST] = json.dumps(json.loads(files[_MANIFEST]) | {"version": version}, indent=2).encode() + b"\n"
    return [File(*item) for item in files.items()]


def proxy_advice() -> str:
    """On Windows the band has only a port, and Claude Code sends even loopback to a proxy. Returns '' without one."""
    proxies = getproxies_environment()
    if {"http", "https"}.isdisjoint(proxies) or re.search(r"127\.0\.0\.1|^\*$", proxies.get("no", "")):
        return ""
    return "Add 127.0.0.1 to NO_PROXY, so that the band can reach its router."
