"""The wheel of skilldesk-client, made from this installation's own files. No index has it, and none is asked for it."""

import base64
import hashlib
import hmac
import io
import tomllib
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from skilldesk.installation import PACKAGE
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.hashes import is_litter

CLIENT_FOLDER = "client"
_TAG = "py3-none-any"


@cache
def _description() -> dict[str, Any]:
    return tomllib.loads((PACKAGE / "pyproject.toml").read_text("utf-8"))


def _stem() -> str:
    project = _description()["project"]
    return f"{project['name'].replace('-', '_')}-{project['version']}"


@cache
def _files() -> list[File]:
    paths: list[Path] = []
    for name in _description()["tool"]["hatch"]["build"]["only-include"]:
        paths += filter(lambda path: path.is_file(), [PACKAGE / name, *(PACKAGE / name).rglob("*")])
    names = sorted(path.relative_to(PACKAGE).as_posix() for path in paths)
    files = [File(f"skilldesk/{name}", (PACKAGE / name).read_bytes()) for name in names if not is_litter(name)]
    scripts = [f"{name} = {target}" for name, target in _description()["project"]["scripts"].items()]
    about = {
        "METADATA": list(_metadata()),
        "WHEEL": ["Wheel-Version: 1.0", "Generator: skilldesk", "Root-Is-Purelib: true", f"Tag: {_TAG}"],
        "entry_points.txt": ["[console_scripts]", *scripts],
    }
    return files + [_text_file(name, lines) for name, lines in about.items()]


def _metadata() -> Iterator[str]:
    project = _description()["project"]
    yield "Metadata-Version: 2.1"
    yield f"Name: {project['name']}"
    yield f"Version: {project['version']}"
    yield f"Requires-Python: {project['requires-python']}"
    yield from (f"Requires-Dist: {requirement}" for requirement in project["dependencies"])
    for extra, requirements in project["optional-dependencies"].items():
        yield f"Provides-Extra: {extra}"
        for requirement in requirements:
            package, _, marker = requirement.partition("; ")
            condition = f"({marker}) and " if marker else ""
            yield f"Requires-Dist: {package}; {condition}extra == '{extra}'"


def _text_file(name: str, lines: list[str]) -> File:
    return File(f"{_stem()}.dist-info/{name}", "".join(f"{line}\n" for line in lines).encode())


@cache
def client_digest() -> str:
    """It changes when the wheel would, and is quicker to work out."""
    return digest_of(_files())


@cache
def client_wheel() -> File:
    record = []
    for file in _files():
        encoded = base64.urlsafe_b64encode(bytes.fromhex(file.sha256)).rstrip(b"=").decode()
        record.append(f"{file.path},sha256={encoded},{len(file.data)}")
    record.append(f"{_stem()}.dist-info/RECORD,,")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in (*_files(), _text_file("RECORD", record)):
            archive.writestr(zipfile.ZipInfo(file.path), file.data, zipfile.ZIP_DEFLATED)
    return File(f"{_stem()}-{_TAG}.whl", buffer.getvalue())


def client_path(signing_secret: str) -> str:
    """Return the wheel's place in an export.

    uv has no way to send a bearer token, so the server gives this one file to whoever knows its address. Only someone
    who has seen the catalogue or the app can know it.
    """
    code = hmac.new(signing_secret.encode(), client_digest().encode(), hashlib.sha256).hexdigest()[:24]
    return f"{CLIENT_FOLDER}/{code}/{client_wheel().path}"
