import errno
from collections.abc import Iterator
from contextlib import contextmanager

from brbstudio.core.language import tr


class InputError(ValueError):
    """A problem in what the user gave. The message names the place and the cause, and is shown as it is."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put the file's name before every input or system error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {cause_of(error)}") from error


def cause_of(error: OSError) -> str:
    causes = {
        errno.ENOENT: tr("There is no such file or folder."),
        errno.EISDIR: tr("This is a folder, not a file."),
        errno.ENOSPC: tr("The disk is full. Free some space or choose another disk."),
        errno.EFBIG: tr("The file would be larger than this disk allows. Choose another disk."),
        errno.EROFS: tr("The folder is read-only. Choose another folder."),
        errno.EACCES: tr("Access is denied. The file may be open in Excel, or its folder may be read-only."),
    }
    return causes.get(error.errno or 0, error.strerror or str(error))
