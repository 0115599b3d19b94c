"""Finds the columns that a rule base reads among a table's headers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr

_UNIT_SUFFIX = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]\s*")


@dataclass(frozen=True, slots=True)
class Input:
    """A column that is wanted."""

    name: str
    aliases: tuple[str, ...] = ()
    unit: str = ""
    grades: tuple[str, ...] = ()
    """The names that a categorical column holds."""


@dataclass(frozen=True, slots=True)
class Matches:
    """By input name: its header, or why it has none."""

    found: dict[str, str]
    problems: dict[str, str]

    def complete(self) -> dict[str, str]:
        if self.problems:
            raise InputError("\n".join(self.problems.values()))
        return self.found


def name_key(name: str) -> str:
    """A name without its case, width and spaces."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def split_unit(header: str) -> tuple[str, str]:
    """`电压(V)` gives `电压` and `V`. The unit is empty where there is none."""
    match = _UNIT_SUFFIX.fullmatch(unicodedata.normalize("NFKC", header))
    return (match[1].strip(), match[2].strip()) if match else (header.strip(), "")


def match_columns(inputs: Sequence[Input], headers: Sequence[str], chosen: Mapping[str, str] | None = None) -> Matches:
    """Match by name or alias. `chosen` holds the headers that the user picked, by input name."""
    found, problems = {}, {}
    for wanted in inputs:
        keys = {name_key(name) for name in (wanted.name, *wanted.aliases)}
        fitting = [header for header in headers if header == (chosen or {}).get(wanted.name)] or [
            header for header in headers if keys & {name_key(header), name_key(split_unit(header)[0])}
        ]
        if not fitting:
            problems[wanted.name] = tr(
                "There is no column for “{name}”. The columns are {headers}.",
                name=wanted.name,
                headers=listed(headers, 12),
            )
        elif len(fitting) > 1:
            problems[wanted.name] = tr(
                "More than one column fits “{name}”: {headers}.", name=wanted.name, headers=listed(fitting)
            )
        elif (unit := split_unit(fitting[0])[1]) and wanted.unit and name_key(unit) != name_key(wanted.unit):
            problems[wanted.name] = tr(
                "The column “{header}” is in {unit}, but “{name}” is measured in {expected}.",
                header=fitting[0],
                unit=unit,
                name=wanted.name,
                expected=wanted.unit,
            )
        else:
            found[wanted.name] = fitting[0]
    return Matches(found, problems)
