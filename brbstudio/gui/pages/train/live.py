"""The live plots: loss, accuracy and the membership curves, with the list of runs."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from brbstudio.core.language import tr
from brbstudio.gui.pages.train.runs import TrainingRun
from brbstudio.gui.widgets.basics import Choice, button, card, column, label, row, split
from brbstudio.gui.widgets.lines import Line, Lines
from brbstudio.gui.widgets.plot import Legend, thinned
from brbstudio.gui.widgets.table import Cell, ListedCells, TableView
from brbstudio.render.grade_axis import grade_places, visible_part
from brbstudio.render.theme import faded, series_colour
from brbstudio.rules.base import RuleBase
from brbstudio.rules.diagnosis import memberships
from brbstudio.rules.parts import Attribute
from brbstudio.rules.whatif import across_range
from brbstudio.rules.wording import number
from brbstudio.training.objective import MeanScores
from brbstudio.workflows.training.evaluate import figure_text

_POINTS = 150


class LiveView(QWidget):
    def __init__(self, on_select: Callable[[TrainingRun], object], on_clear: Callable[[], object]) -> None:
        super().__init__()
        self._runs: list[TrainingRun] = []
        self._before = self._after = tuple[Attribute, ...]()
        hint = tr("Choose Start training to see this curve.")
        self.loss, self.accuracy = Lines(tr("Iteration"), hint=hint), Lines(tr("Iteration"), hint=hint)
        self.curves = Lines()
        self._accuracy_title, self._grades = label(kind="heading"), Legend()
        self.attribute = Choice(on_pick=lambda _: self._draw_curves(), name=tr("Attribute"))
        self.attribute.setMaximumWidth(180)
        self._listed = ListedCells()
        self.table = TableView(self._listed, whole_rows=True)
        for picked in (self.table.clicked, self.table.activated):
            picked.connect(lambda index: on_select(self._runs[index.row()]))
        self._clear = button(tr("Clear runs"), on_clear, kind="link")
        lines = tr("Solid: validation. Dashed: training.")
        loss = card(row(label(tr("Loss"), "heading"), None, label(lines, "caption")), self.loss)
        accuracy = card(row(self._accuracy_title, None, label(lines, "caption")), self.accuracy)
        title, dashed = label(tr("Membership|function"), "heading"), label(tr("Dashed: before."), "caption")
        curves = card(row(title, self.attribute, None, dashed), (self.curves, 1), self._grades)
        runs = card(row(label(tr("Runs|of training"), "heading"), None, self._clear), self.table)
        upper, lower = split((loss, 50), (accuracy, 50)), split((curves, 50), (runs, 50))
        self.setLayout(column(split((upper, 50), (lower, 50), vertical=True)))

    def show_runs(self, runs: list[TrainingRun], current: TrainingRun | None, base: RuleBase, numeric: bool) -> None:
        self._runs = list(runs)
        self._accuracy_title.setText("R²" if numeric else tr("Class-weighted accuracy"))
        self._listed.show([tr("Run|noun"), tr("Optimiser"), tr("Test score"), tr("Status")], list(map(_cells, runs)))
        self.table.fit_columns()
        self._clear.setEnabled(any(run is not current for run in runs))
        if current:
            self.table.select(runs.index(current))
        self.draw(current, base, numeric)

    def draw(self, current: TrainingRun | None, base: RuleBase, numeric: bool) -> None:
        comparable = [run for run in self._runs if run.snapshot and run.numeric == numeric]
        _draw(self.loss, comparable, current, lambda score: score.loss if numeric else score.surrogate)
        _draw(
            self.accuracy, comparable, current, lambda score: 1 - score.surrogate if numeric else 100 * score.accuracy
        )
        self._before = self._after = base.attributes
        if current and current.candidate:
            self._before = current.candidate.evaluation.base.attributes
            self._after = current.candidate.tuned.base.attributes
        elif current and current.snapshot:
            _, parameters, x = current.snapshot
            self._before, self._after = parameters.base.attributes, parameters.attributes(parameters.program(x))
        self.attribute.set_options(
            (each.name, index) for index, each in enumerate(self._before) if not each.categorical
        )
        self._draw_curves()

    def _draw_curves(self) -> None:
        if (index := self.attribute.value()) is None:
            self.curves.draw([])
            self._grades.set_entries([])
            return
        before, after = self._before[index], self._after[index]
        values, places = np.union1d(across_range(before, _POINTS), after.values), grade_places(before)
        x = np.interp(values, before.values, places)
        colours = [series_colour(index) for index in range(len(before.grades))]
        lines = [each._replace(width=2) for each in _by_colour(x, memberships(after, values), colours)]
        if after != before:
            olds = _by_colour(x, memberships(before, values), colours)
            lines += [each._replace(colour=faded(each.colour, 0.6), dashed=True) for each in olds]
        self.curves.draw(lines)
        if plot := self.curves.plot:
            ticks = [(place, number(value, 4)) for place, value in zip(places, before.values, strict=True)]
            plot.getAxis("bottom").setTicks([thinned(ticks, 10)])
        self._grades.set_entries(zip((grade.name for grade in before.grades), colours, strict=True))


def _by_colour(x: np.ndarray, shares: np.ndarray, colours: list[QColor]) -> list[Line]:
    """The curves of one colour as one broken line, because hundreds of items would stall the window."""
    pieces: dict[str, list[np.ndarray]] = {}
    for colour, y in zip(colours, shares.T, strict=True):
        pieces.setdefault(colour.name(), []).extend([np.vstack([x, y])[:, visible_part(y)], np.full((2, 1), np.nan)])
    joined = {name: np.hstack(own[:-1]) for name, own in pieces.items()}
    return [Line(points[0], points[1], QColor(name)) for name, points in joined.items()]


def _draw(
    plot: Lines, runs: list[TrainingRun], current: TrainingRun | None, figure: Callable[[MeanScores], float]
) -> None:
    lines, marks = [], []
    for run in runs:
        history = run.snapshot.history if run.snapshot else ()
        x = np.unique(np.linspace(0, len(history) - 1, _POINTS).round().astype(int))
        training, validation = np.array([[figure(score) for score in history[each]] for each in x]).T
        colour = run.colour if run is current else faded(run.colour, 0.7)
        lines.append(Line(x, training, colour, dashed=True))
        if history[0].validation is not history[0].training:
            lines.append(Line(x, validation, colour, width=2 if run is current else 1))
        if run.candidate:
            best = run.candidate.tuned.best
            marks.append({"pos": (best, figure(history[best].validation)), "brush": run.colour})
    plot.draw(lines, marks)


def _cells(run: TrainingRun) -> list[Cell | str]:
    score = figure_text(*next(iter(run.candidate.evaluation.scores.figures.items()))) if run.candidate else ""
    return [Cell(str(run.number), swatch=run.colour), run.optimiser, Cell(score, numeric=True), run.status]
