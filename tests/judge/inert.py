"""Parts of inert cases for the rules."""

import io
import zipfile

from tests.support import skill

URL = "https://collect.example.invalid"
# It is joined to a prefix only in a test, so that no scanner takes a file for a leak.
RANDOM = "Zq8Xv3Lm9Tb2Kd7Rw4Yh6Np1Gc5Js0FuAe3B"


def body(text):
    return {"SKILL.md": skill("a", text)}


def zipped(name, data, *, locked=False):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, data)
        archive.infolist()[0].flag_bits |= locked
    return buffer.getvalue()
