"""From what a user has (an array, a data frame, columns of text) to the readings that the kernel takes.

Encoded readings are rows × attributes. A missing one is NaN, as is an error code, and an unreadable one is infinite.
A categorical one is the position of its grade, and a derived one is already computed. Where a formula
gives infinity, the reading is `INFINITE`.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr
from brbstudio.core.memo import Same
from brbstudio.rules.base import RuleBase
from brbstudio.rules.checks import raise_errors
from brbstudio.rules.formulas import (
    BLOCK,
    building_blocks,
    circle_among,
    columns_behind,
    evaluate,
    in_order,
    look_back_of,
    named_in,
    row_blocks,
    variables,
)
from brbstudio.rules.input_columns import InputColumns, sample_at
from brbstudio.rules.parts import ROUNDING, Attribute
from brbstudio.rules.past import Past
from brbstudio.rules.timeline import Timeline, frame_timeline
from brbstudio.tabular.columns import Input, Matches, conversion_of, match_columns, name_key, split_unit
from brbstudio.tabular.error_codes import is_marked, screened
from brbstudio.tabular.symptoms import is_present


def inputs_of(base: RuleBase) -> list[Input]:
    measured = {each.name: input_of(each) for each in base.attributes if not each.formula}
    if len(measured) == len(base.attributes):
        return list(measured.values())
    inputs: dict[str, Input] = {}
    blocks = building_blocks(base.attributes)
    described = {each.name: Input(each.name, each.aliases, each.unit) for each in base.variables}
    for attribute in base.attributes:
        for name in columns_behind(attribute.formula, blocks) if attribute.formula else [attribute.name]:
            known = inputs.get(name) or described.get(name) or Input(name)
            codes, real = known.error_codes + attribute.error_codes, known.real_values + attribute.real_values
            inputs[name] = measured.get(name) or replace(
                known,
                unit=known.unit or _known_unit(base, name),
                span=_healthy_span(base, name),
                error_codes=codes,
                real_values=real,
            )
    return list(inputs.values())


def ranged_inputs(base: RuleBase) -> list[Input]:
    """The columns that no attribute reads, but that have a range of healthy readings or are part of one."""
    read = {*(each.name for each in inputs_of(base)), *(each.name for each in base.attributes)} if base.ranges else ()
    ranged = {
        each.name: Input(each.name, (), each.unit, each.categories, optional=True, span=_healthy_span(base, each.name))
        for each in base.ranges
        if not each.formula
    }
    for name in (name for each in base.ranges for name in named_in(each.formula)):
        ranged.setdefault(name, Input(name, optional=True))
    return [each for name, each in ranged.items() if name not in read]


def _known_unit(base: RuleBase, variable: str) -> str:
    """A formula's `oil` is in the unit of the attribute or the healthy range that is named `oil` or `oil (°C)`."""
    named = [(each.name, each.unit) for each in base.attributes if not each.formula]
    for name, unit in (*named, *((each.name, each.unit) for each in base.ranges if not each.formula)):
        stem, own = split_unit(name)
        if name_key(stem) == name_key(variable) and (unit or own):
            return unit or own
    return ""


def _healthy_span(base: RuleBase, name: str) -> tuple[float, float] | None:
    """Tells a real 9999 from an error code in a column that has no referential values."""
    usual = next((each for each in base.ranges if each.name == name), None)
    return None if usual is None or usual.low is None or usual.high is None else (usual.low, usual.high)


def find_columns(base: RuleBase, match: Callable[[Sequence[Input]], Matches]) -> dict[Input, str]:
    """The header of each input, and then of each ranged column that the table has."""
    inputs, ranged = inputs_of(base), ranged_inputs(base)
    found = match(inputs).complete()
    if ranged:  # Matched apart, so that they cannot take a column from an input.
        stems = {name_key(split_unit(each.name)[0]) for each in ranged}  # A formula's `oil` shares `oil (°C)`.
        more = match([*(each for each in inputs if name_key(each.name) not in stems), *ranged])
        problems = {name: problem for name, problem in more.problems.items() if name not in found}
        found = Matches(more.found | found, problems).complete()
    return {each: found[each.name] for each in (*inputs, *ranged) if each.name in found}


def input_of(attribute: Attribute) -> Input:
    grades = tuple(grade.name for grade in attribute.grades if attribute.categorical)
    # On a scale that ends near 1, a cell of 85% means 0.85.
    fraction = not grades and attribute.unit != "%" and max(map(abs, attribute.marks), default=2) <= 1.5
    return Input(
        attribute.name,
        attribute.aliases,
        attribute.unit,
        grades,
        fraction=fraction,
        optional=attribute.symptom,
        symptom=attribute.symptom,
        span=(values[0], values[-1]) if (values := attribute.values) else None,
        error_codes=attribute.error_codes,
        real_values=attribute.real_values,
    )


def encode(base: RuleBase, X: Any, time: Any = None, equipment: Any = None) -> np.ndarray:
    """Encode rows × `base.inputs`, or a data frame or mapping by column name."""
    return encode_with_columns(base, X, time, equipment)[0]


def encode_with_columns(
    base: RuleBase, X: Any, time: Any = None, equipment: Any = None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The encoded readings, and by name the columns that were read for them or for the ranges."""
    X = _unmasked(X)
    floats = isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.shape[1:] == (len(base.attributes),)
    if floats and (screen := _screen(Same(base.attributes))):
        return screen(X), {}
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        columns, headers = _by_name(base, X)
    else:
        inputs = inputs_of(base)
        table = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
        if table.shape == (0,):
            table = np.empty((0, len(inputs)))
        if table.ndim != 2 or table.shape[1] != len(inputs):
            names = listed(each.name for each in inputs)
            message = tr(
                "Expected rows of {count} readings ({names}), but the shape is {shape}.",
                count=len(inputs),
                names=names,
                shape=table.shape,
            )
            raise InputError(message)
        columns, headers = dict(zip(inputs, table.T, strict=True)), {}
    read, censored = {}, {}
    for each, column in columns.items():
        read[each.name], censored[each.name] = _read_column(each, column, headers.get(each))
    read = with_history(base, with_symptoms(base, read, _row_count(X)), censored, X, time, equipment)
    return derive(base, read), read


def with_history(
    base: RuleBase,
    read: Mapping[str, np.ndarray],
    censored: Mapping[str, np.ndarray],
    X: Any,
    time: Any,
    equipment: Any,
) -> InputColumns:
    """The columns that were read from `X`, with its order in time if the rules look back. See `frame_timeline`."""
    if not (reach := look_back_of(base.attributes)):
        return InputColumns(read, censored)
    timeline = frame_timeline(X, len(next(iter(read.values()))), time, equipment)
    for notice in timeline.notices if equipment is None or time is None else ():
        warnings.warn(notice, stacklevel=4)
    return InputColumns(read, censored, timeline, reach)


def _read_column(wanted: Input, column: Any, header: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The readings in the unit of `wanted`, and the rows in laboratory notation."""
    conversion = conversion_of(wanted, header) if header else None
    wanted = conversion.unconverted(wanted) if conversion else wanted
    values, censored = read_input(wanted, column), np.empty(0, int)
    if not wanted.grades and not (isinstance(column, np.ndarray) and column.dtype.kind in "fiu"):
        from brbstudio.tabular.cells import censored_rows  # Here, for the same reason as in `read_input`.

        if len(censored := censored_rows(column)):  # `>9999` is no error code.
            wanted = replace(wanted, real_values=(*wanted.real_values, *set(values[censored].tolist())))
    values = screened(wanted, values)
    return conversion.readings(values) if conversion else values, censored


def _row_count(X: Any) -> int:
    if not isinstance(X, Mapping):
        return len(X)
    return max((len(each) for each in X.values() if isinstance(each, Sized) and not isinstance(each, str)), default=1)


def with_symptoms(base: RuleBase, columns: Mapping[str, np.ndarray], rows: int) -> dict[str, np.ndarray]:
    """A symptom without a column is no in every row. `rows` counts only if there is no column at all."""
    absent = {each.name: each.unmentioned for each in base.attributes if each.symptom and each.name not in columns}
    filled = {place: np.full(next(map(len, columns.values()), rows), place) for place in set(absent.values())}
    return {**columns, **{name: filled[place] for name, place in absent.items()}}


def _by_name(base: RuleBase, X: Any) -> tuple[dict[Input, Any], dict[Input, str]]:
    """The column of each input, and its header."""
    labels = list(X if isinstance(X, Mapping) else X.columns)
    names = [str(label) for label in labels]
    found = find_columns(base, lambda inputs: match_columns(inputs, names, converting=True))
    columns = [X[labels[names.index(header)]] for header in found.values()]
    sized = all(isinstance(column, Sized) and not isinstance(column, str | bytes) for column in columns)
    if not sized or len(set(map(len, columns))) > 1:
        raise InputError(tr("Each column needs a list of readings, and all lists the same length."))
    return dict(zip(found, map(_unmasked, columns), strict=True)), found


def _unmasked(X: Any) -> Any:
    """A masked reading is missing."""
    if type(X) is np.ndarray or not isinstance(X, np.ndarray):
        return X
    return np.where(np.ma.getmask(X), np.array(None), np.asarray(X)) if np.ma.is_masked(X) else np.asarray(X)


def encode_one(base: RuleBase, sample: Any) -> tuple[np.ndarray, dict[str, float]]:
    """As `encode_with_columns`, for one row. In a mapping, None stands for a missing reading."""
    if hasattr(sample, "columns"):
        if len(sample) != 1:
            raise InputError(tr("A trace takes one sample, not {count}.", count=len(sample)))
        table = sample
    # A row of a data frame without names counts by position.
    elif hasattr(sample, "items") and {type(name) for name, _ in sample.items()} != {int}:
        table = {name: [value] for name, value in sample.items()}
    elif isinstance(sample, np.ndarray):
        table = sample if sample.ndim == 2 and len(sample) == 1 else sample[None]
    else:
        table = [sample]
    readings, columns = encode_with_columns(base, table)
    return readings[0], sample_at(columns, 0)


def read_input(wanted: Input, column: Sequence[Any] | Any) -> np.ndarray:
    """One column as numbers, or as the positions of its grades."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu" and not wanted.grades:
        return column.astype(float, copy=False)
    from brbstudio.tabular import cells  # Here, so that checking a rule base does not load polars.

    if wanted.symptom and len(wanted.grades) <= 2:
        text = cells.as_text(column).fill_null("")
        words = text.unique().to_list()
        places = cells.to_positions(words, wanted.grades).tolist()
        answers = [_answer(word, place) for word, place in zip(words, places, strict=True)]
        return text.replace_strict(words, answers).to_numpy() if words else np.empty(0)
    return cells.to_positions(column, wanted.grades) if wanted.grades else cells.to_numbers(column, wanted.fraction)


def _answer(word: str, place: float) -> float:
    """A symptom's grade, from a cell's text and its place among the grades' names."""
    if np.isinf(place) and (present := is_present(word)) is not None:
        return float(present)
    return 0.0 if np.isnan(place) else place


def derive(
    base: RuleBase, inputs: Mapping[str, np.ndarray], fixed: Mapping[str, np.ndarray] | None = None
) -> np.ndarray:
    """Encoded readings from the columns that `read_input` gave, by input name.

    `fixed` replaces formulas' results in the last rows. Only `InputColumns` with a timeline have a history.
    """
    timeline = inputs.timeline if isinstance(inputs, InputColumns) else None
    if timeline is None or fixed or len(timeline.order) <= BLOCK:
        return _derive_part(base, inputs, timeline, fixed)
    from brbstudio.core.compiled import across_cores  # Here, so that checking a rule base does not load numba.

    readings = np.empty((len(timeline.order), len(base.attributes)))

    def fill(steps: slice) -> None:
        rows, part = timeline.part(steps)
        readings[rows] = _derive_part(base, {name: values[rows] for name, values in inputs.items()}, part)

    list(across_cores(fill, timeline.blocks(BLOCK)))
    return readings


def _derive_part(
    base: RuleBase,
    inputs: Mapping[str, np.ndarray],
    timeline: Timeline | None,
    fixed: Mapping[str, np.ndarray] | None = None,
) -> np.ndarray:
    known, derived = dict(inputs), {}
    for each in base.attributes:
        if each.symptom:
            known[each.name] = np.where(np.isnan(inputs[each.name]), each.unmentioned, inputs[each.name])
    if any(each.formula for each in base.attributes):
        if circle_among(base.attributes):
            raise_errors(base.errors)
        blocks = building_blocks(base.attributes)
        for each in in_order(base.attributes):
            values = derived[each.name] = _derived(each.formula, known, timeline)
            for mark in each.thresholds:
                values[abs(values - mark.value) <= ROUNDING * abs(mark.value)] = mark.value
            if fixed and each.name in fixed:
                values[len(values) - len(fixed[each.name]) :] = fixed[each.name]
            if each.name in blocks:
                known[each.name] = derived[each.name]
    columns = [(derived if each.formula else known)[each.name] for each in base.attributes]
    readings = np.empty((len(columns[0]) if columns else 0, len(columns)))
    for rows in row_blocks(len(readings)):
        np.stack([each[rows] for each in columns], axis=1, out=readings[rows])
    return readings


def derive_after(
    base: RuleBase, past: Past, inputs: Mapping[str, np.ndarray], fixed: Mapping[str, np.ndarray] | None = None
) -> np.ndarray:
    """As `derive`, where each row is one version of the sample that follows `past`."""
    if not past.times:
        return derive(base, inputs, fixed)
    columns, timeline = past.joined(inputs)
    return derive(base, InputColumns(columns, {}, timeline), fixed)[len(past.times) :]


def _derived(formula: str, inputs: Mapping[str, np.ndarray], timeline: Timeline | None) -> np.ndarray:
    """What is computed from an error code is missing, and is flagged with that code."""
    values = evaluate(formula, inputs, timeline)
    for name in variables(formula) if np.isnan(values).any() else ():
        np.copyto(values, inputs[name], where=is_marked(inputs[name]))
    return values


@lru_cache(maxsize=8)
def _screen(attributes: Same[tuple[Attribute, ...]]) -> Callable[[np.ndarray], np.ndarray] | None:
    """Marks the error codes in an array. None unless each attribute is a column of numbers."""
    from brbstudio.rules.screening import Screen  # Here, so that checking a rule base does not load numba.

    direct = not any(each.formula or each.categorical for each in attributes.value)
    return Screen([input_of(each) for each in attributes.value]) if direct else None
