"""Proposes a few differences, ratios, shares, products and sums that split the samples better than one column."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.core.limits import MAX_FORMULA_LENGTH
from brbstudio.rules.formulas import evaluate, quoted, variables
from brbstudio.rules.parts import Attribute, new_id
from brbstudio.tabular.columns import name_key, split_unit
from brbstudio.tabular.units import same_unit
from brbstudio.training.learning.examples import LearningSamples, has_categories
from brbstudio.training.learning.grades import is_continuous
from brbstudio.training.learning.scale import ColumnScale
from brbstudio.training.learning.sums import signed_sums

MOST_DERIVED = 12
_PAIRED_COLUMNS = 16
_SUMMED_COLUMNS = 8
_BINS = 32
_LEAVES, _NUMERIC_LEAVES = 24, 12
"""Deep splits find the ratio that tells two rare faults apart. Between the bins of a number, they find noise."""
_CHANCE_GAIN = 0.75
"""What the best of many formulas gains at a split by chance, in nats."""
_NARROW = 20
"""A divisor that varies by more than this factor gives an unstable ratio, so a share is taken where one makes sense."""
_TRACKING = 0.9
_LONGEST_NAME = 60
_POSITIONS = frozenset({"in", "out", "inlet", "outlet", "left", "right", "upper", "lower", "max", "min", "de", "nde"})


def propose(examples: LearningSamples, weights: np.ndarray) -> list[Attribute]:
    """The attributes of `examples` come best first."""
    pairs = zip(examples.attributes, examples.readings.T, strict=True)
    columns = {each.name: values for each, values in pairs if not (has_categories(each) or each.formula)}
    columns = {name: values for name, values in columns.items() if is_continuous(values) and is_nameable(name)}
    taken = {name_key(text) for each in examples.attributes for text in (each.name, each.formula)}
    units = {each.name: each.unit or split_unit(each.name)[1] for each in examples.attributes}

    def new(formulas: Iterator[tuple[str, str]]) -> Iterator[Attribute]:
        for name, formula in formulas:
            if len(formula) <= MAX_FORMULA_LENGTH:
                attribute = _with_common_unit(Attribute(new_id(), name, formula=formula), units)
                if not taken & {name_key(attribute.name), name_key(formula)}:
                    yield attribute

    short = new(_formulas(dict(list(columns.items())[:_PAIRED_COLUMNS]), units))
    sums = [] if examples.targets.numeric else new(_sums(columns, units, examples.targets.classes))
    return [*_best_at_splits(short, columns, examples, weights), *sums]


def _with_common_unit(attribute: Attribute, units: Mapping[str, str]) -> Attribute:
    """A sum or difference has the unit of its terms, and names it once: "a - b ≥ 5 °C"."""
    terms, name = variables(attribute.formula), attribute.name
    if len({units[each] for each in terms}) > 1 or not units[terms[0]]:
        return attribute
    if {"*", "/"} & set(re.sub("|".join(re.escape(quoted(each)) for each in terms), "", attribute.formula)):
        return attribute
    plain = [split_unit(each)[0] for each in units]
    for term in terms if len(set(plain)) == len(plain) else ():
        name = name.replace(term, split_unit(term)[0])
    return replace(attribute, name=name, unit=units[terms[0]])


def _best_at_splits(
    offered: Iterator[Attribute], columns: dict[str, np.ndarray], examples: LearningSamples, weights: np.ndarray
) -> list[Attribute]:
    """Each formula is scored at every split of a small tree on the plain columns."""
    candidates, values = [], list(examples.readings.T)
    for each in offered:
        result, missing = evaluate(each.formula, columns), np.isnan([columns[name] for name in variables(each.formula)])
        # An undefined value counts as a missing reading, which casts doubt on a diagnosis.
        if np.isnan(result).mean() - missing.any(axis=0).mean() <= 0.01:
            candidates.append(each)
            values.append(result)
    if not candidates:
        return []
    plain_count = len(examples.attributes)
    gains = _gains(examples, np.array(values), weights / weights.mean())
    best, gains, chosen = gains[:, :plain_count].max(axis=1, initial=0) + _CHANCE_GAIN, gains[:, plain_count:], []
    for _ in range(MOST_DERIVED):
        advantage = np.maximum(gains - best[:, None], 0).sum(axis=0)
        if advantage.max() < 4 * _CHANCE_GAIN:
            break
        chosen.append(candidates[advantage.argmax()])
        best = np.maximum(best, gains[:, advantage.argmax()])
    return chosen


def is_nameable(column: str) -> bool:
    try:
        return variables(quoted(column)) == (column,)
    except InputError:
        return False


def _sums(columns: dict[str, np.ndarray], units: Mapping[str, str], classes: np.ndarray) -> Iterator[tuple[str, str]]:
    """Each as its name and its formula. A formula that is too long for a rule's sentence gets a short name."""
    if len(names := list(columns)) < 3:
        return
    spreads = np.array([np.nanstd(values) for values in columns.values()])
    alike = np.triu(_near(spreads[:, None], spreads), 1)
    for first, second in np.argwhere(alike):
        alike[first, second] = _alike(names[first], names[second], columns, units)
    for number, signs in enumerate(signed_sums(np.column_stack(list(columns.values())), classes, alike | alike.T), 1):
        signs = signs if signs.sum() >= 0 else -signs
        added, subtracted = (sorted(names[at] for at in np.flatnonzero(signs == sign)) for sign in (1, -1))
        name = " - ".join([" + ".join(added), *subtracted])
        if len(name) > _LONGEST_NAME:
            values = {"number": number, "column": added[0], "count": len(added) + len(subtracted) - 1}
            name = tr("sum {number} ({column} and {count} more)", **values)
        yield name, " - ".join([" + ".join(map(quoted, added)), *map(quoted, subtracted)])


def _alike(first: str, second: str, columns: Mapping[str, np.ndarray], units: Mapping[str, str]) -> bool:
    if units[first] and units[second]:
        return same_unit(units[first], units[second])
    return _quantity(first) == _quantity(second) or _track(columns[first], columns[second])


def _near(spread: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Otherwise one column would drown the other in their sum."""
    return (other / 3 < spread) & (spread < other * 3)


def _formulas(columns: dict[str, np.ndarray], units: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each as its name and its formula. Only like quantities are added or subtracted."""
    spread = {name: np.nanstd(values) for name, values in columns.items()}
    positive = [name for name, values in columns.items() if np.nanmin(values) >= 0]
    narrow = {name for name in positive if np.nanmax(columns[name]) < _NARROW * np.nanmin(columns[name])}

    def both(pattern: str, *names: str) -> tuple[str, str]:
        return pattern.replace("*", "×").format(*names), pattern.format(*map(quoted, names))

    # Amounts such as dissolved gases: all from about zero upwards, and in one unit as far as is known.
    known = [units[name] for name in columns if units[name]]
    amounts = 2 < len(positive) == len(columns) and not narrow and all(same_unit(known[0], each) for each in known)
    for first, second in combinations(columns, 2):
        alike = _alike(first, second, columns, units)
        if alike and _near(spread[first], spread[second]):
            larger_first = np.nanmean(columns[first]) >= np.nanmean(columns[second])
            yield both("{0} - {1}" if larger_first else "{1} - {0}", first, second)
        if first in positive and second in positive:
            divisor = max(second, first, key=lambda name: (name in narrow, np.nanmin(columns[name]) > 0))
            if divisor not in narrow and (alike or amounts):
                yield both("{0} / ({0} + {1})", first, second)
            elif np.nanmin(columns[divisor]) > 0:
                yield both("{0} / {1}", first if divisor == second else second, divisor)
            yield both("{0} * {1}", first, second)
    if amounts and len(columns) <= _SUMMED_COLUMNS:
        total = " + ".join(map(quoted, sorted(positive)))
        yield from ((tr("share of {column}", column=name), f"{quoted(name)} / ({total})") for name in positive)


def _quantity(name: str) -> str:
    """The last word that says what is measured: "temp" in `oil_temp_2`, and 温 in both 油温 and 进口温度."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", split_unit(name)[0]).lower()
    if chinese := "".join(re.findall(r"[\u4e00-\u9fff]", name)):
        short = re.search(r"(温|(?<!电)压)[度力]?$", chinese)
        return short[1] if short else chinese[-2:]
    words = re.findall(r"[^\W\d_]+", name)
    return ([word for word in words if len(word) > 1 and word not in _POSITIONS] or words[:1] or [""])[-1]


def _track(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two columns move together at about one level, as readings of one quantity do."""
    both = ~np.isnan(first + second)
    if both.sum() < 3:
        return False
    first, second = first[both], second[both]
    together = np.var(first - second) < (1 - _TRACKING) * (first.var() + second.var())
    return bool(together and abs(np.mean(first - second)) < max(np.abs(first).mean(), np.abs(second).mean()) / 3)


def _gains(examples: LearningSamples, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tree nodes × attributes: how much the best split lowers the entropy."""
    targets = examples.targets
    classes = _binned(targets.values, 6) if targets.numeric else targets.classes
    classes = np.unique(classes, return_inverse=True)[1]
    leaves = _NUMERIC_LEAVES if targets.numeric else _LEAVES
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, criterion="entropy", random_state=0)
    readings = ColumnScale.of(examples.readings)(examples.readings)
    paths = tree.fit(readings, classes, weights).decision_path(readings).toarray().T > 0
    bins, count = np.array([_binned(each, _BINS) for each in values]), classes.max() + 1
    cells = (np.arange(len(values))[:, None] * (_BINS + 1) + bins) * count + classes
    gains = [np.zeros(len(values))]
    for rows in paths[tree.tree_.children_left >= 0]:
        tally = np.bincount(
            cells[:, rows].ravel(), np.tile(weights[rows], len(values)), len(values) * (_BINS + 1) * count
        )
        left = tally.reshape(len(values), _BINS + 1, count)[:, :_BINS].cumsum(axis=1)
        gains.append((_entropy(left[:, -1:]) - _entropy(left) - _entropy(left[:, -1:] - left)).max(axis=1))
    return np.array(gains)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """By rank. A missing value gets the bin after the last."""
    return np.where(np.isnan(values), bins, np.searchsorted(np.sort(values), values) * bins // len(values))


def _entropy(counts: np.ndarray) -> np.ndarray:
    total = counts.sum(axis=-1)
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)
