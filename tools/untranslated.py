"""Print the strings that have no Chinese yet, as JSON to fill in and add to `resources/translations/`.

python tools/untranslated.py [FILE_OR_FOLDER ...]
"""

import ast
import json
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def source_strings(places: Iterable[Path] = (ROOT / "brbstudio",)) -> list[str]:
    """The first argument of every call of `tr`, which must be a literal."""
    found = {}
    for path in sorted(file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place])):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text))]):
                    found[text] = None
                case ast.Call(func=ast.Name(id="tr")):
                    raise ValueError(f"{path}:{node.lineno}: tr takes one string literal")
    return list(found)


def catalogues() -> dict[str, dict[str, str]]:
    return {path.name: json.loads(path.read_bytes()) for path in (ROOT / "resources/translations").glob("*.json")}


if __name__ == "__main__":
    known = {text for catalogue in catalogues().values() for text in catalogue}
    used = source_strings([Path(name) for name in sys.argv[1:]] or [ROOT / "brbstudio"])
    print(json.dumps({text: "" for text in used if text not in known}, ensure_ascii=False, indent=1))
