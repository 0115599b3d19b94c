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
        target = path.resolve()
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
