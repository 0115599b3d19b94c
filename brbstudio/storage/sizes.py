"""Opens files and ZIP packages only after their size has been checked."""

from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from brbstudio.core import limits
from brbstudio.core.errors import InputError
from brbstudio.core.language import tr


def read_bytes(path: Path, limit: int) -> bytes:
    limits.refuse_above(limit, path.stat().st_size, tr("bytes"))
    return path.read_bytes()


def open_zip(stream: BinaryIO, limit: int) -> ZipFile:
    """Raises `InputError` if it unpacks to more than `limit` bytes, and `BadZipFile` if it is damaged."""
    archive = ZipFile(stream)
    limits.refuse_above(limit, sum(member.file_size for member in archive.infolist()), tr("bytes"))
    for member in archive.infolist():
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile(member.filename)
    return archive


def open_office_zip(stream: BinaryIO, limit: int) -> ZipFile:
    """For a package that a library then loads whole, trusting neither the sizes that it states nor its content."""
    archive = open_zip(stream, limit)
    packed, unpacked = stream.seek(0, 2), sum(member.file_size for member in archive.infolist())
    if unpacked > max(limits.HARMLESS_BYTES, limits.MAX_PACKING * packed):
        message = tr(
            "It unpacks from {packed:,} to {unpacked:,} bytes, which no real document does.",
            packed=packed,
            unpacked=unpacked,
        )
        raise InputError(message)
    if damaged := archive.testzip():
        raise BadZipFile(damaged)
    return archive
