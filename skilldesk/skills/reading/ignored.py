"""What a working folder holds that is no part of its skills."""

import os
import posixpath
import subprocess
import tempfile
from pathlib import Path

from skilldesk.errors import SkilldeskError

_LITTER = (".DS_Store", "Thumbs.db", "__pycache__", ".venv")
_LOGIN_FILES = (".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials")
_TEMPLATE_SUFFIXES = {"example", "sample", "template", "tmpl", "tpl", "dist", "schema"}
_LIST = ("-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def is_litter(name: str) -> bool:
    """Whether it is left out even where no .gitignore says so."""
    return name in _LITTER or is_env_file(name)


def is_env_file(path: str) -> bool:
    """Whether it is a file of logins, such as `.netrc` or `.env.production`, and no template such as `.env.example`."""
    name = posixpath.basename(path).lower()
    if name in _LOGIN_FILES:
        return True
    parts = name.split(".")
    return parts[:2] == ["", "env"] and _TEMPLATE_SUFFIXES.isdisjoint(parts)


def ignored_in(folder: Path, *, alone: bool = False) -> set[str]:
    """Returns the files and whole folders that git ignores here, by their paths from this folder.

    Outside a repository, inside an ignored folder, or with `alone`, only the folder's own .gitignore files count.
    """
    listed = None if alone else _git(folder, *_LIST)
    if listed is None or "./" in listed:
        with tempfile.TemporaryDirectory() as empty:
            _git(folder, "init", "-q", "--bare", "--template=", empty)
            listed = _git(folder, f"--git-dir={empty}", "--work-tree=.", *_LIST)
    if listed is None:
        raise SkilldeskError(f"git could not tell what is ignored in {folder}. Check that the folder can be read.")
    return {path.rstrip("/") for path in listed}


def _git(folder: Path, *arguments: str) -> list[str] | None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        ran = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True)
    except FileNotFoundError:
        # Folders can be read on a machine without git, where it ignores nothing.
        return []
    return None if ran.returncode else os.fsdecode(ran.stdout).split("\0")[:-1]
