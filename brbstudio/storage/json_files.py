"""JSON files that people write by hand: rule bases and thesauri."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from brbstudio.core import limits
from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr
from brbstudio.storage.atomic import replacing
from brbstudio.storage.decoding import decode
from brbstudio.storage.sizes import read_bytes


def read_json(path: Path) -> Any:
    text, _ = decode(read_bytes(path, limits.MAX_JSON_BYTES))
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        from_json(text)  # The parser of projects, which bounds the nesting and refuses half a character.
    except InputError:
        raise
    except json.JSONDecodeError as error:
        message = tr(
            "Line {line}, column {column}: this is not valid JSON ({cause}).",
            line=error.lineno,
            column=error.colno,
            cause=error.msg,
        )
        raise InputError(message) from error
    except (RecursionError, ValueError) as error:
        if "recursion" in str(error):
            raise InputError(tr("Its brackets are nested too deeply.")) from error
        raise InputError(tr("This is not valid JSON ({cause}).", cause=str(error).partition(";")[0])) from error
    return document


def write_json(document: Any, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(json.dumps(document, ensure_ascii=False, indent=1).encode() + b"\n")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(tr("The key “{key}” stands twice in one place: {keys}.", key=key, keys=listed(document, 6)))
    return document
