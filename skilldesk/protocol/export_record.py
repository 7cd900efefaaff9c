"""An export's record of which files the desk wrote there, so that nothing else is ever deleted."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, JsonValue

from skilldesk.skills.hashes import Hashes, on_disk

RECORD_FILE = ".skilldesk-export.json"


class ExportRecord(BaseModel):
    # All that the export depends on. It is None while the folder is being changed.
    made_from: list[JsonValue] | None = None
    files: Hashes = {}


def written_files(export: Path) -> Hashes:
    """Return no files if the record is lost or damaged."""
    try:
        return ExportRecord.model_validate_json((export / RECORD_FILE).read_bytes()).files
    except (OSError, ValueError):
        return {}


def served_files(export: Path, paths: Iterable[str]) -> Hashes:
    """Hash all that is at these paths of an export or beside them, where a client would find it."""
    tops = {"skills", "agents", "tools", "docs", *(path.partition("/")[0] for path in paths)} - {"", ".", "..", ".git"}
    return {path: value for name in tops for path, value in on_disk(export, name).items()}
