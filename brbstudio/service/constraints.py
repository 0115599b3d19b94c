"""Layer 5: y = C p, where p holds the beliefs in the faults. A fault's priority is its share of Σ y."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from brbstudio.core.compiled import across_cores
from brbstudio.rules.base import RuleBase
from brbstudio.service.curves import mean_risk, risks
from brbstudio.service.model import USUAL_RISK, Link, Part

_CELLS_PER_CHUNK = 100_000  # stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Constraints:
    """The matrix C of one rule base. Parts and links whose fault is gone, or is no fault any more, are left out."""

    base: RuleBase
    faults: tuple[int, ...]
    """Positions among the outcomes. Everything else here counts faults."""
    parts: tuple[Part | None, ...]
    links: tuple[tuple[int, int, float], ...]
    """Cause, effect and strength."""

    @classmethod
    def of(cls, base: RuleBase, parts: Sequence[Part], links: Sequence[Link]) -> Constraints:
        faults = tuple(index for index, outcome in enumerate(base.outcomes) if outcome.role == "fault")
        places = {base.outcomes[index].id: place for place, index in enumerate(faults)}
        by_fault = {part.fault: part for part in parts}
        known = [link for link in links if link.cause in places and link.effect in places and link.strength]
        entries = tuple((places[link.cause], places[link.effect], link.strength) for link in known)
        return cls(base, faults, tuple(map(by_fault.get, places)), entries)

    def __bool__(self) -> bool:
        return any(self.parts) or bool(self.links)

    @property
    def wearing(self) -> list[Part]:
        return [part for part in self.parts if part and part.wears]

    def priorities(self, beliefs: np.ndarray, diagnosed: np.ndarray, ages: Mapping[str, np.ndarray]) -> np.ndarray:
        """Faults × rows, from rows × outcomes, each row's diagnosis (or -1) and the ages by part id.

        A row is NaN where the diagnosis is normal, or no fault has any belief.
        """
        result = np.empty((len(self.faults), len(beliefs)))
        unless_normal = np.array([*(np.nan if each.role == "normal" else 1.0 for each in self.base.outcomes), 1.0])

        def work(rows: slice) -> None:
            believed, scores = beliefs[rows].T, result[:, rows]
            for place, (index, part) in enumerate(zip(self.faults, self.parts, strict=True)):
                if part and part.wears:
                    np.multiply(believed[index], risks(part, ages[part.id][rows]), out=scores[place])
                else:
                    np.multiply(believed[index], mean_risk(part) if part else USUAL_RISK, out=scores[place])
            for cause, effect, strength in self.links:
                scores[effect] += strength * believed[self.faults[cause]]
            with np.errstate(invalid="ignore"):
                scores /= scores.sum(axis=0) * unless_normal.take(diagnosed[rows])

        size = max(_CELLS_PER_CHUNK // beliefs.shape[1], 4096)
        chunks = [slice(start, start + size) for start in range(0, len(beliefs), size)]
        list(across_cores(work, chunks) if len(chunks) > 1 else map(work, chunks))
        return result
