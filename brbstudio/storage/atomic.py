import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from brbstudio.core.errors import naming


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: the old one stays until the new one is on the disk."""
    with naming(path):
        if _is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        if target.exists():
            # Renaming would also replace a write-protected file, so ask first whether it may be written.
            target.open("ab").close()
        draft = target.with_name(f".{target.name[:60]}.{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or the file behind `/dev/stdout`. These are written to, and never replaced."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))
