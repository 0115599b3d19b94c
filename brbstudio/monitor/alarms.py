"""Turns verdicts into alarms, which neither one odd window raises nor one good window clears."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from brbstudio.monitor.consensus import State, Verdicts
from brbstudio.monitor.settings import Detection

if TYPE_CHECKING:
    from brbstudio.monitor.analysis import Naming

GROUP = -1
"""Stands for the channel in an alarm that says that the group is undecidable."""
MAX_ALARMS = 20_000


class Alarm(NamedTuple):
    channel: int
    start: int
    end: int
    active: bool
    state: State
    network: str
    rules: str
    features: tuple[float, ...]
    """Of a window with the most frequent answer: the last but one, since in the last the fault may be ending."""
    row: int
    """The end of that window."""

    @property
    def fault(self) -> str:
        return self.network or self.rules

    @property
    def disputed(self) -> bool:
        return bool(self.network and self.rules and self.network != self.rules)


@dataclass
class _Episode:
    start: int
    end: int = 0
    calm: int = 0
    raised: bool = False
    votes: Counter[tuple[int, str, str]] = field(default_factory=Counter)
    witnesses: dict[tuple[int, str, str], list[tuple[np.ndarray, int]]] = field(default_factory=dict)

    def alarm(self, channel: int, active: bool) -> Alarm:
        answer = self.votes.most_common(1)[0][0]
        (state, network, rules), (features, row) = answer, self.witnesses[answer][0]
        return Alarm(channel, self.start, self.end, active, State(state), network, rules, tuple(features.tolist()), row)


class AlarmLog:
    def __init__(self) -> None:
        self._open: dict[int, _Episode] = {}
        self._cleared: list[Alarm] = []

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        """By their start. Only the latest `MAX_ALARMS` of the cleared ones are kept."""
        active = [episode.alarm(channel, True) for channel, episode in self._open.items() if episode.raised]
        return tuple(sorted([*self._cleared, *active], key=lambda alarm: (alarm.start, alarm.channel)))

    def add(self, verdicts: Verdicts, naming: Naming, start: int, settings: Detection) -> None:
        """Go on with the next windows, the first of which starts at row `start`."""
        suspect, undecidable = verdicts.suspect, verdicts.undecidable
        # With every channel blank or stuck the source is gone, which is one alarm and not one for each.
        suspect[(verdicts.states >= State.BLANK).all(axis=1)] = False
        troubled = (suspect.any(axis=1) | undecidable).tolist()
        for window, end in enumerate(verdicts.ends.tolist()):
            if troubled[window] or self._open:
                states = verdicts.states[window].tolist()
                found = {
                    channel: (states[channel], naming.network[window, channel], naming.rules[window, channel])
                    for channel in np.flatnonzero(suspect[window]).tolist()
                }
                if undecidable[window]:
                    found[GROUP] = (min(states), "", "")
                for channel, answer in found.items():
                    episode = self._open.get(channel) or self._open.setdefault(channel, _Episode(start))
                    episode.end, episode.calm = end, 0
                    episode.votes[answer] += 1
                    witness = (verdicts.features[window, channel], end)
                    episode.witnesses[answer] = [*episode.witnesses.get(answer, [])[-1:], witness]
                    episode.raised = episode.raised or episode.votes.total() >= settings.raise_after
                # A window that says nothing about a channel does not speak for it.
                for channel in [] if undecidable[window] else self._open.keys() - found.keys():
                    self._calm(channel, settings)
            start = end
        del self._cleared[:-MAX_ALARMS]

    def _calm(self, channel: int, settings: Detection) -> None:
        episode = self._open[channel]
        episode.calm += 1
        if not episode.raised or episode.calm >= settings.clear_after:
            del self._open[channel]
            if episode.raised:
                self._cleared.append(episode.alarm(channel, False))
