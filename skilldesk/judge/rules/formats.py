"""Telling programs, archives and media by their first bytes, and looking into archives."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Iterator

import filetype
from filetype.types import FONT, archive, audio, image, video

# Enough for every signature. On more, the library's test for Zstandard can recurse too deeply.
_SIGNATURE_BYTES = 512
_MEMBER_START_BYTES = 64
# The library knows neither Mach-O nor Java's classes, and any file that starts like a program is an alarm.
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa", b"\xca\xfe\xba\xbe", b"\0asm")
_COMPRESSED = (
    archive.Zip(),
    archive.Gz(),
    archive.SevenZ(),
    archive.Rar(),
    archive.Xz(),
    archive.Bz2(),
    archive.Zstd(),
)
# These are spared the rules for text. Others, such as DICOM, have a signature that could stand inside a script.
_IMAGES = (image.Png(), image.Jpeg(), image.Gif(), image.Webp(), image.Ico())
_MEDIA = (*_IMAGES, *FONT, audio.Mp3(), audio.Wav(), video.Avi(), archive.Pdf())


def is_program(data: bytes) -> bool:
    return data.startswith(_PROGRAM_STARTS) or (data.startswith(b"MZ") and b"\0" in data[:64])


def is_archive(data: bytes) -> bool:
    return bool(filetype.match(data[:_SIGNATURE_BYTES], (*_COMPRESSED, archive.Tar())))


def is_compressed_or_media(data: bytes) -> bool:
    return bool(filetype.match(data[:_SIGNATURE_BYTES], _COMPRESSED + _MEDIA))


def members_of(data: bytes) -> Iterator[tuple[str, bytes | None]]:
    """Yields each member's name and first bytes, or None for the bytes where it needs a password."""
    try:
        yield from _in_zip(data) if data.startswith(b"PK") else _in_tar(data)
    except Exception:  # Another format, or damaged in one of many ways; it is reported as unreviewed anyway.
        return


def _in_zip(data: bytes) -> Iterator[tuple[str, bytes | None]]:
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        for member in zipped.infolist():
            if member.flag_bits & 1:
                yield member.filename, None
            # Only deflate is unpacked a little at a time; the others could fill the memory.
            is_safe_to_read = member.compress_type <= zipfile.ZIP_DEFLATED
            with zipped.open(member) as opened:
                yield member.filename, opened.read(_MEMBER_START_BYTES) if is_safe_to_read else b""


def _in_tar(data: bytes) -> Iterator[tuple[str, bytes]]:
    if archive.Gz().match(data):
        # A small file may unpack to any size, so only its start is read.
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(min(50 * len(data), 100 * 1024**2))
        yield "", data[:_MEMBER_START_BYTES]
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tarred:
        for member in tarred:
            yield member.name, data[member.offset_data : member.offset_data + _MEMBER_START_BYTES]
