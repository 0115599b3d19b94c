"""Bytes to text, for every reader."""

from charset_normalizer import from_bytes

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    match = from_bytes(data, cp_isolation=ENCODINGS).best()
    if match is None:
        raise InputError(tr("This is not text in a known encoding. Save it as UTF-8 and try again."))
    return str(match), match.encoding
