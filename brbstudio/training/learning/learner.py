"""Learning, extending and simplifying. Each gives a rule base at every size that is asked for."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr
from brbstudio.core.progress import Progress
from brbstudio.rules.base import RuleBase
from brbstudio.rules.diagnosis import diagnose
from brbstudio.rules.parts import Rule, new_id
from brbstudio.rules.timeline import frame_timeline
from brbstudio.rules.wording import code_text
from brbstudio.tabular.cells import to_numbers
from brbstudio.tabular.columns import Input
from brbstudio.tabular.error_codes import screened
from brbstudio.tabular.roles import frame_columns, frame_roles
from brbstudio.training.learning import (
    MAX_RULES,
    MOST_ATTRIBUTES,
    MOST_CONDITIONS,
    MOST_RULES,
    derived,
    distillation,
    kernel,
    temporal,
    usual_attributes,
    usual_conditions,
    verdicts,
)
from brbstudio.training.learning.calibration import HeldOutChances
from brbstudio.training.learning.distillation import SoftLabels
from brbstudio.training.learning.drafting import RuleDraft, round_beliefs, round_weight, spread_over
from brbstudio.training.learning.examples import (
    LearningSamples,
    labels_as_outcomes,
    named_columns,
    numbers_as_outcomes,
    with_normal,
)
from brbstudio.training.learning.history import History, is_series
from brbstudio.training.learning.leakage import find_leakage
from brbstudio.training.learning.ranges import healthy_ranges
from brbstudio.training.learning.search import LEAST_WEIGHT, RuleSearch
from brbstudio.training.provenance import guess_provenance
from brbstudio.training.settings import Settings
from brbstudio.training.targets import Targets
from brbstudio.training.tuner import tune

_MOST_ROWS = 40_000
_SCREENED_ROWS = 3_000
_SCREENED_COLUMNS = 64
_OWN_FORMULA_PRICE, _PROPOSED_FORMULA_PRICE = 0.3, 1.2
"""Against 1 for a plain column. An engineer's own formula is the easiest to sign, and an invented one the hardest."""
_TUNED_ROWS = 6_000
_PENALTY, _FINE_PENALTY, _EXTENSION_PENALTY = 1.2e-4, 4e-5, 1.5e-3
"""Per condition. The fine one serves where small gains count: for a number, with many rules, and in simplifying."""
_DEFAULT_BELIEF = 0.4
"""The default rule leaves the rest unassigned, so a sample that fits no other rule is undecided and not healthy."""
_STEPS, _LAST_STEPS = 40, 540
_SWAPS, _SWAPS_OF_MANY_RULES = 8, 5

_TUNING = Settings(groups=("beliefs",), validation_share=0, iterations=8, balance=0)


@dataclass(frozen=True)
class Limits:
    rules: int = MAX_RULES
    conditions: int | None = None
    seed: int = 0
    derive: bool = True
    overrule: bool = False
    """Whether an extension may overturn what the expert's rules clearly decide."""
    attributes: int | None = None
    """An expert's do not count. None, here and for `conditions`, is what is usual for so many rules."""

    @property
    def most_conditions(self) -> int:
        return usual_conditions(self.rules) if self.conditions is None else self.conditions

    @property
    def most_attributes(self) -> int:
        return usual_attributes(self.rules) if self.attributes is None else self.attributes

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("max_rules", self.rules, 2, MOST_RULES),
            ("max_conditions", 1 if self.conditions is None else self.conditions, 1, MOST_CONDITIONS),
            ("max_attributes", 1 if self.attributes is None else self.attributes, 1, MOST_ATTRIBUTES),
            ("seed", self.seed, 0, 2**32 - 1),
        ):
            if not isinstance(value, Integral) or not least <= value <= most:
                values = {"name": name, "least": least, "most": most, "value": value}
                raise InputError(tr("{name} must be a whole number from {least} to {most}, not {value}.", **values))


def learn_rule_base(
    X: Any,
    y: Any,
    *,
    numeric: bool,
    max_rules: int = MAX_RULES,
    max_conditions: int | None = None,
    max_attributes: int | None = None,
    normal: Any = None,
    time: str | None = None,
    equipment: str | None = None,
    random_state: Any = None,
) -> RuleBase:
    """A tuned rule base for an array, whose columns are called x0, x1…, or for a data frame.

    The outcomes are `str(label)` in the labels' order, or levels of a numeric target. A row number is left out,
    and so are the time and the equipment of series in time.
    """
    seed = int(check_random_state(random_state).randint(2**31))
    limits = Limits(max_rules, max_conditions, seed, attributes=max_attributes)
    outcomes, targets = numbers_as_outcomes(y) if numeric else labels_as_outcomes(y)
    y = screened(Input(""), to_numbers(y)) if numeric else y
    examples = LearningSamples.of(named_columns(X), outcomes, targets)
    examples = replace(examples, provenance=guess_provenance(X, time, equipment)[targets.known])
    examples = _with_history(examples, X, targets.known, time, equipment)
    if normal is not None and not numeric:
        examples = replace(examples, outcomes=with_normal(examples.outcomes, [str(normal)]))
    for each in (each for each in examples.attributes if each.error_codes):
        codes = listed(map(code_text, each.error_codes))
        warnings.warn(
            tr("Error codes count as missing in “{column}”: {codes}.", column=each.name, codes=codes), stacklevel=2
        )
    leaks = find_leakage(examples)
    for leak in leaks:
        warnings.warn(str(leak), stacklevel=2)
    examples = examples.without({each.column for each in leaks if each.kind == "counter"})
    return next(grow(examples, limits, [max_rules]))


def _with_history(
    examples: LearningSamples, X: Any, known: np.ndarray, time: str | None, equipment: str | None
) -> LearningSamples:
    roles = frame_roles(columns := frame_columns(X))
    if not (clock := time or roles.get("time")):
        return examples
    try:
        timeline = frame_timeline(X, len(known), time, equipment)
    except InputError:
        if time or equipment:
            raise
        return examples
    if not is_series(timeline, guessed_counter=not (time or timeline.dated)):
        return examples
    examples = examples.without({clock, equipment or roles.get("equipment", "")})
    names = [each.name for each in examples.attributes if not each.grades]
    numbers = {name: screened(Input(name), to_numbers(columns[name])) for name in names}
    return replace(examples, history=History(timeline, numbers, np.flatnonzero(known)))


def grow(
    examples: LearningSamples,
    limits: Limits,
    sizes: Sequence[int],
    expert: RuleBase | None = None,
    progress: Progress | None = None,
) -> Iterator[RuleBase]:
    """Rule bases of at most these sizes, or the expert's with so many more rules. Its attributes come first."""
    progress, random = progress or Progress(), np.random.default_rng(limits.seed)
    fixed = len(expert.attributes) if expert else 0
    # The expert's own ranges stand.
    ranges = {each.name: each for each in (*healthy_ranges(examples), *(expert.ranges if expert else ()))}
    with_codes_known = examples.with_codes_known
    examples, weights = distillation.subsample(examples, distillation.row_weights(examples), _MOST_ROWS, random)
    own = {each.id for each in examples.attributes}
    if limits.derive:
        examples = temporal.with_proposals(examples, limits.seed, progress.part(0, 0.05))
    examples = _screened(examples, weights, fixed, limits.derive, random)
    soft_labels, importance = distillation.distil(examples, weights, random, progress.part(0.05, 0.3))
    prices = _prices(examples, own)
    searched = np.sort(_most_important(importance / prices, fixed, MOST_ATTRIBUTES))
    attributes, soft_labels = examples.only(searched).attributes, soft_labels.only(searched)
    calibration = None if examples.targets.numeric else HeldOutChances.of(examples.only(searched), limits.seed)
    if protected := None if limits.overrule else expert:
        soft_labels = verdicts.deferring_to(protected, soft_labels)
    penalty = _FINE_PENALTY if examples.targets.numeric or limits.rules > MAX_RULES else _PENALTY
    given, penalty = (expert, _EXTENSION_PENALTY) if expert else (_default_only(examples), penalty)
    draft = RuleDraft(
        given, attributes, soft_labels, len(examples), limits.most_conditions, penalty, random, prices[searched]
    )
    columns = {each.id: index for index, each in enumerate(attributes)}
    sizes = [size - (not expert) for size in sizes]
    for search in _searches(draft, sizes, limits.most_attributes, fixed, progress.part(0.3, 1)):
        base = replace(draft.rule_base(search), ranges=tuple(ranges.values()))
        used = np.array([columns[each.id] for each in base.attributes])
        labels = soft_labels.only(used)
        base = _tuned(base, given, labels, limits.seed)
        base = calibration.tempered(base, given) if calibration else base
        if protected:
            base = verdicts.keeping_verdicts(base, protected, labels.readings, limits.most_conditions, limits.seed)
        yield with_codes_known(base)


def shrink(
    base: RuleBase, readings: np.ndarray, limits: Limits, sizes: Sequence[int], progress: Progress | None = None
) -> Iterator[RuleBase]:
    """Rule bases of at most these sizes that answer like `base`, above all near the readings. Locks and alarms stay."""
    progress, random = progress or Progress(), np.random.default_rng(limits.seed)
    points = distillation.probe_readings(base, readings, random)
    result = diagnose(base, points, progress.part(0, 0.2))
    targets = np.column_stack([result.beliefs, result.unassigned])
    soft_labels = SoftLabels(points, targets, np.full(len(points), 1 / len(points)))
    given = replace(base, rules=tuple(rule for rule in base.rules if rule.locks or rule.alarm))
    draft = RuleDraft(given, base.attributes, soft_labels, len(points), limits.most_conditions, _FINE_PENALTY, random)
    sizes = [max(size - len(given.rules), 0) for size in sizes]
    for search in _searches(draft, sizes, 0, len(base.attributes), progress.part(0.2, 1)):
        yield draft.rule_base(search, ignorance=True)


def warm_up(progress: Progress) -> None:
    """Compile the search, or load it from the cache."""
    if not kernel.gradients.signatures:  # type: ignore[attr-defined]
        readings = np.random.default_rng(0).random(20)
        examples = LearningSamples.of({"x": readings}, *labels_as_outcomes(readings > 0.5))
        next(grow(examples, Limits(), [2], None, progress))


def _screened(
    examples: LearningSamples, weights: np.ndarray, fixed: int, derive: bool, random: np.random.Generator
) -> LearningSamples:
    """The most important columns, and a few that are derived from them."""
    examples = examples.only(np.union1d(np.arange(fixed), examples.varied()))
    few, weights = distillation.subsample(examples, weights, _SCREENED_ROWS, random)
    importance = distillation.importances(few, random) / _prices(few, {each.id for each in few.attributes})
    examples = examples.only(np.sort(_most_important(importance, fixed, _SCREENED_COLUMNS)))
    if derive and (proposed := derived.propose(few.only(_most_important(importance, 0, _SCREENED_COLUMNS)), weights)):
        examples = examples.plus(proposed, examples.readings_for(RuleBase(tuple(proposed))))
    return examples


def _prices(examples: LearningSamples, own: Collection[str]) -> np.ndarray:
    """`own` holds the ids of the attributes that the user supplied."""
    formulas = [_OWN_FORMULA_PRICE if each.id in own else _PROPOSED_FORMULA_PRICE for each in examples.attributes]
    return np.where([bool(each.formula) for each in examples.attributes], formulas, 1.0)


def _most_important(importance: np.ndarray, fixed: int, most: int) -> np.ndarray:
    """The first `fixed` positions, and then the most important of the others."""
    return np.r_[np.arange(fixed), fixed + np.argsort(-importance[fixed:], kind="stable")[:most]]


def _default_only(examples: LearningSamples) -> RuleBase:
    base = RuleBase(outcomes=examples.outcomes)
    if examples.targets.numeric:
        beliefs = round_beliefs(base.outcomes, spread_over(np.array(base.utilities), examples.targets.values.mean()))
        # A number is a blend of its rules. Evidential reasoning would bend it towards the levels that they share.
        base = replace(base, combination="weighted_sum")
    else:
        shares = np.bincount(examples.targets.classes, minlength=len(base.outcomes)) / len(examples)
        beliefs = round_beliefs(base.outcomes, _DEFAULT_BELIEF * shares)
    note = tr("The default rule: it counts only where no other rule applies.")
    return replace(base, rules=(Rule(new_id(), {}, beliefs, LEAST_WEIGHT, note=note, origin="data"),))


def _searches(
    draft: RuleDraft, sizes: Sequence[int], attributes: int, fixed: int, progress: Progress
) -> Iterator[RuleSearch]:
    """The growth is the same whichever sizes are asked for. Each size is finished on a copy."""
    search, tried, work, done = draft.search, 0, sum(sizes) + 4 * max(sizes) + 1, 0
    for size in sizes:
        while (goal := int(1.25 * tried) + 4) <= size:
            _fill(search, len(search.rules) + goal - tried)
            search.revise()
            tried = goal
            progress.report((done + 2 * tried) / work)
        fork, last = search.fork(size), size == sizes[-1]
        finished = []
        swaps = 1 if not last else _SWAPS if size <= MAX_RULES else _SWAPS_OF_MANY_RULES
        for swap in range(swaps):
            _fill(fork, size + min(4, size))
            fork.prune(size)
            if swap >= last:
                fork.limit_attributes(attributes, fixed, _STEPS)
            fork.revise()
            if swaps == _SWAPS and swap == swaps // 2:
                fork.sharpen()
            finished += [fork.fork(size)] if swap >= last else []
            progress.report((done + 2 * tried + last * 3 * size * swap / swaps) / work)
        fork = min(finished, key=lambda each: each.loss)
        fork.merge_duplicates()
        fork.drop_unused()
        steps = _LAST_STEPS if last else _LAST_STEPS // 4
        fork.descend(steps // 3, last=True)
        fork.sharpen()
        fork.merge_duplicates()
        fork.descend(steps // 3, last=True)
        fork = draft.with_round_thresholds(fork)
        fork.descend(steps // 4, last=True, pinned=True)
        draft.round_transitions(fork)
        fork.descend(steps // 6, last=True, pinned=True, frozen=True)
        done += size
        yield fork


def _fill(search: RuleSearch, size: int) -> None:
    for _ in range(min(size - len(search.rules), 4 + size // 2)):
        search.add()
    search.descend(_STEPS)


def _tuned(base: RuleBase, given: RuleBase, soft_labels: SoftLabels, seed: int) -> RuleBase:
    """Training fits the new rules to real inference and to the rounded transitions."""
    kept = {rule.id for rule in given.rules}
    if len(base.rules) == len(kept):
        return base
    rows = np.random.default_rng(seed).choice(len(soft_labels.weights), _TUNED_ROWS, p=soft_labels.weights)
    labels = soft_labels.targets[rows]
    if labels.shape[1] == 1:
        targets, weights = Targets(labels[:, 0], numeric=True), None
    else:
        repeated, classes = np.nonzero(labels >= np.minimum(0.05, labels.max(axis=1, keepdims=True)))
        rows, targets, weights = rows[repeated], Targets(classes.astype(float)), labels[repeated, classes]
    locked = tuple(replace(rule, locks=("beliefs", "weight")) if rule.id in kept else rule for rule in base.rules)
    tuned = tune(replace(base, rules=locked), soft_labels.readings[rows], targets, _TUNING, weights=weights).base
    rules = []
    for old, new in zip(base.rules, tuned.rules, strict=True):
        beliefs = round_beliefs(base.outcomes, np.array([new.beliefs.get(each.id, 0.0) for each in base.outcomes]))
        rules.append(old if old.id in kept else replace(old, beliefs=beliefs, weight=round_weight(new.weight)))
    return replace(base, attributes=tuned.attributes, rules=tuple(rules))
