"""Bytes to text, for every reader."""

from charset_normalizer import from_bytes

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    # Tables are mostly digits and signs, which the default threshold takes for noise.
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(tr("This is not text in a known encoding. Save it as UTF-8 and try again."))
    return str(match), match.encoding


def decode_as(data: bytes, encoding: str) -> str:
    """In the encoding that the user named."""
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise InputError(tr("This is not text in {encoding}. Choose another encoding.", encoding=encoding)) from error
    except LookupError as error:
        raise InputError(tr("“{encoding}” is not an encoding. Try utf-8 or gbk.", encoding=encoding)) from error
