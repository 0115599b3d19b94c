"""What training may change, and how it searches. Saved in the project, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

Optimiser = Literal["lbfgs", "gradient", "cmaes", "evolution", "swarm"]
Group = Literal["beliefs", "rule_weights", "attribute_weights", "exponents", "widths", "values"]

DEFAULT_GROUPS: tuple[Group, ...] = ("beliefs", "rule_weights", "attribute_weights", "exponents", "widths")


@dataclass(frozen=True)
class Pin:
    """A lock on one number. Whole groups are locked on their rule or attribute."""

    group: Group
    owner: str
    """The id of the rule or attribute."""
    part: str
    """The id of the outcome or grade. An exponent belongs to the grade below its interval."""


@dataclass(frozen=True)
class Settings:
    optimiser: Optimiser = "lbfgs"
    groups: tuple[Group, ...] = DEFAULT_GROUPS
    pins: tuple[Pin, ...] = ()
    belief_reach: float = 1.0
    """The share of the way from its start to any other distribution that a rule's beliefs may go."""
    weight_reach: float = 1.0
    curve_reach: float = 1.0
    """The share of the way to its bound that an exponent, width or referential value may go."""
    free_ignorance: bool = False
    """Whether a rule's declared ignorance may change. That of a rule not yet filled in always may."""
    balance: float = 0.5
    """A class weighs `(1 / its size) ** balance` per sample: 0 counts samples alike, and 1 classes."""
    class_codes: bool = False
    """As the motor paper does: the squared error of the classes' codes in place of cross-entropy."""
    caution: float = 1.0
    """Scales the default optimiser's preference for small and smooth changes: see `prior.py`."""
    validation_share: float = 0.2
    """The rows that decide when to stop. With 0, training runs to the end on all rows."""
    iterations: int | None = None
    """Iterations or generations at most, if not the optimiser's own number."""
    seed: int = 0
