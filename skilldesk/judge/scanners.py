"""Running the scanners that a team has installed, and reading their SARIF as findings."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from skilldesk.skills.files import File, write_files
from skilldesk.skills.findings import Finding, Severity
from skilldesk.text.display import one_line, storable

# For one scanner on one skill.
_SECONDS = 120
_SECRET_ENDINGS = ("_TOKEN", "_KEY", "_SECRET", "_URL")


def scan(scanners: Mapping[str, list[str]], files: Sequence[File], slug: str, main: str) -> Iterator[Finding]:
    """A scanner that fails is itself a finding, so that its silence is never taken for a clean result."""
    paths = {file.path for file in files}
    for name, command in scanners.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, slug)
            # A scanner takes its configuration and ignore lists from dot files, which a skill must not supply.
            write_files(folder, [File(file.path, file.data) for file in files if not _is_dot_file(file)])
            try:
                yield from [_finding(name, result, slug, main, paths) for result in _results(command, folder)]
            except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError, AttributeError) as error:
                why = f"The scanner gave no SARIF, so this skill is unscanned. Check judge.scanners.{name}."
                yield Finding(f"{name}:failed", Severity.WARNING, main, evidence=type(error).__name__, why=why)


def _is_dot_file(file: File) -> bool:
    return file.path.rpartition("/")[2].startswith(".")


def _results(command: list[str], folder: Path) -> list[dict[str, Any]]:
    output = subprocess.run(
        [argument.replace("{}", str(folder)) for argument in command],
        cwd=folder.parent,
        env={name: value for name, value in os.environ.items() if not name.endswith(_SECRET_ENDINGS)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    ).stdout
    return [result for run in json.loads(output)["runs"] for result in run.get("results") or []]


def _finding(scanner: str, result: dict[str, Any], slug: str, main: str, paths: set[str]) -> Finding:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    path = unquote(place.get("artifactLocation", {}).get("uri", ""))
    if path not in paths:
        path = path.partition(f"{slug}/")[2]
    # Scanners call too much an error for their word to be an alarm here.
    severity = Severity.WARNING if result.get("level") == "error" else Severity.INFO
    return Finding(
        f"{scanner}:{storable(one_line(str(result.get('ruleId', 'finding')), 80))}",
        severity,
        path if path in paths else main,
        max(1, int(place.get("region", {}).get("startLine") or 1)),
        evidence=str(result.get("message", {}).get("text", "")),
        why=f"Reported by {scanner}.",
    )
