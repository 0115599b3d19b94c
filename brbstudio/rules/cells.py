"""What a column of cells means. A missing cell gives NaN, and an unreadable one infinity: never 0."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from brbstudio.rules.columns import name_key

MISSING_MARKERS = ["", "n/a", "#n/a", "na", "nan", "null", "none", "-", "--", "—", "–", "/", "无", "缺失"]


def as_text(column: Any) -> pl.Series:
    """Any column (polars, pandas, numpy or a list) as text."""
    if isinstance(column, pl.Series):
        return column.cast(pl.String)
    return pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.strip_chars().str.to_lowercase().is_in(MISSING_MARKERS).fill_null(True)


def to_numbers(column: Any) -> np.ndarray:
    if isinstance(column, pl.Series) and column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    if not isinstance(column, pl.Series) and (array := np.asarray(column)).dtype.kind in "fiu":
        return array.astype(float)
    text = as_text(column)
    numbers = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if len(odd := np.flatnonzero(np.isnan(numbers))):
        rest = text.gather(odd).str.normalize("NFKC").str.strip_chars()
        again = rest.cast(pl.Float64, strict=False).fill_null(np.inf).to_numpy()
        numbers[odd] = np.where(is_missing(rest).to_numpy(), np.nan, again)
    return numbers


def to_positions(column: Any, names: Sequence[str]) -> np.ndarray:
    """The position of each cell among `names`, whatever its case and spaces."""
    text = as_text(column)
    known = {name_key(name): float(index) for index, name in enumerate(names)}
    known |= {f"{key}.0": index for key, index in known.items() if key.isdigit()}
    exact = {name: float(index) for index, name in enumerate(names)}
    distinct = text.unique().drop_nulls()
    meaning = {
        cell: exact.get(cell, known.get(name_key(cell), np.nan if missing else np.inf))
        for cell, missing in zip(distinct, is_missing(distinct), strict=True)
    }
    return text.replace_strict(meaning, default=np.nan, return_dtype=pl.Float64).fill_null(np.nan).to_numpy()
