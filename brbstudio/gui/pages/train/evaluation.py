"""Scores, the confusion matrix and predicted against actual."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from brbstudio.core.language import tr
from brbstudio.gui.jobs import Latest
from brbstudio.gui.page import Page
from brbstudio.gui.pages.train.exporting import export_table
from brbstudio.gui.widgets.basics import Choice, action, button, card, clear, column, label, row, split
from brbstudio.gui.widgets.notices import Notice
from brbstudio.gui.widgets.plot import Plot
from brbstudio.gui.widgets.table import Cell, Index, Table, TableModel
from brbstudio.render.theme import faded, outcome_colours, theme
from brbstudio.workflows import evaluate
from brbstudio.workflows.evaluate import Evaluation, figure_name, figure_text

_MOST_POINTS = 3000


class _Confusion(TableModel):
    """Actual outcomes down and predicted ones across, with recall beside them and precision below."""

    evaluation: Evaluation

    def show(self, evaluation: Evaluation) -> None:
        self.evaluation, self._colours = evaluation, outcome_colours(evaluation.base)
        self.names = [outcome.name for outcome in evaluation.base.outcomes]
        self.predictions = [*self.names, tr("No diagnosis")] if evaluation.scores.confusion[:, -1].any() else self.names
        self.reshape(len(self.names) + 1, [tr("Actual ↓  Predicted →"), *self.predictions, tr("Recall")])

    def cell(self, row: int, column: int) -> Cell:
        scores, count, predicted = self.evaluation.scores, len(self.names), column - 1
        if column == 0:
            return Cell(self.names[row], swatch=self._colours[row]) if row < count else Cell(tr("Precision"))
        if row == count:
            return Cell(
                figure_text("precision", scores.precision[predicted]) if predicted < count else "", numeric=True
            )
        if predicted == len(self.predictions):
            return Cell(figure_text("recall", scores.recall[row]))
        if not (samples := int(scores.confusion[row, predicted])):
            return Cell("0", numeric=True, colour=theme().faint)
        shade = faded(
            theme().good if row == predicted else theme().error, 0.12 + 0.33 * samples / scores.confusion[row].sum()
        )
        return Cell(f"{samples:,}", numeric=True, background=shade.name(shade.NameFormat.HexArgb))


class EvaluationView(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._crossing = page, Latest(page.jobs, self)
        self._known: dict[str, Evaluation | None] = {"present": None, "candidate": None, "crossed": None}
        self._crossed_for: object = None
        self._candidate_title = ""
        self.shown: Evaluation | None = None
        self.source = Choice(on_pick=lambda _: self._show())
        self.source.setAccessibleName(tr("What is scored"))
        menu = QMenu(self)
        action(menu, tr("Scores…"), lambda: self._export(tr("Evaluation"), evaluate.scores_table))
        action(
            menu, tr("Predictions…"), lambda: self._export(tr("Predicted against actual"), evaluate.predictions_table)
        )
        self._exporter = button(tr("Export"), menu, "export")
        about = tr("Tune a copy on each training part, and score it on the samples that were kept back.")
        crosser = button(tr("Cross-validate"), self._cross_validate, "compare", tip=about)
        self.exposure, self._figures = Notice(), row()
        self._confusion = _Confusion()
        self.matrix, self.plot = Table(self._confusion), Plot()
        for picked in (self.matrix.clicked, self.matrix.activated):
            picked.connect(self._open_cell)
        self.matrix.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        heading = row(
            label(tr("Confusion matrix"), "heading"), None, label(tr("Click a cell for its samples."), "caption")
        )
        self._matrix_card = card(heading, self.matrix)
        self._charts = split((self._matrix_card, 56), (card(self.plot, title=tr("Predicted against actual")), 44))
        tools = row(self.source, None, crosser, self._exporter)
        self.setLayout(column(tools, self.exposure, self._figures, (self._charts, 1)))

    def show_results(self, present: Evaluation | None, candidate: Evaluation | None, title: str) -> None:
        """A candidate that is new comes to the front."""
        fresh = candidate is not None and candidate is not self._known["candidate"]
        self._known |= {"present": present, "candidate": candidate}
        self._candidate_title = title
        if self._crossed_for != self._snapshot():
            self._crossing.cancel()
            self._known["crossed"] = None
        self._offer("candidate" if fresh else None)

    def _snapshot(self) -> object:
        project = self._page.project
        return project.base, project.data, project.tuning

    def _offer(self, chosen: str | None) -> None:
        titles = {
            "present": tr("The present rules, on all samples"),
            "candidate": tr("{run}, on its test samples", run=self._candidate_title),
            "crossed": tr("Cross-validation"),
        }
        self.source.set_options((title, key) for key, title in titles.items() if key == "present" or self._known[key])
        if chosen:
            self.source.set_value(chosen)
        self._show()

    def _cross_validate(self) -> None:
        project, self._crossed_for = self._page.project, self._snapshot()

        def done(evaluation: Evaluation) -> None:
            self._known["crossed"] = evaluation
            self._offer("crossed")

        self._crossing.request(
            tr("Cross-validation"),
            lambda progress: evaluate.cross_validate(evaluate.read_examples(project), progress),
            done,
            lambda problem: self.exposure.say(problem, "error"),
        )

    def _show(self) -> None:
        evaluation = self._known[self.source.value()]
        self._exporter.setEnabled(evaluation is not None)
        if evaluation is self.shown and evaluation:
            return
        self.shown = evaluation
        clear(self._figures)
        self.plot.clear()
        if evaluation is None:
            self.exposure.clear()
            self._confusion.reshape(0, [])
            return
        scores = evaluation.scores
        tone = {"unseen": "good", "unknown": "info"}.get(evaluation.exposure, "warning")
        self.exposure.say(evaluate.exposure_text(evaluation.exposure, len(scores.rows)), tone)  # type: ignore[arg-type]
        for key, value in scores.figures.items():
            before = figure_text(key, evaluation.untuned.figures[key]) if evaluation.tuned else ""
            self._add_figure(figure_name(key), figure_text(key, value), before)
        self._matrix_card.setVisible(not scores.truth.numeric)
        if not scores.truth.numeric:
            before = f"{evaluation.untuned.undecided:,}" if evaluation.tuned else ""
            self._add_figure(tr("Undecided, scored by the leading outcome"), f"{scores.undecided:,}", before)
            self._confusion.show(evaluation)
            self._fit_matrix()
        self._draw(evaluation)

    def _fit_matrix(self) -> None:
        """A small matrix gets large cells."""
        count = self._confusion.rows
        self.matrix.fit_columns()
        self.matrix.verticalHeader().setDefaultSectionSize(min(max(260 // count, 26), 56))
        for each in range(1, min(count, 12)):
            self.matrix.setColumnWidth(each, max(self.matrix.columnWidth(each), min(320 // count, 90)))

    def _add_figure(self, title: str, value: str, before: str) -> None:
        former = label(tr("untuned: {value}", value=before) if before else "", "muted")
        self._figures.addWidget(
            card(column(label(title, "caption"), row(label(value, "title"), former, None), gap=0)), 1
        )

    def _draw(self, evaluation: Evaluation) -> None:
        scores, outcomes = evaluation.scores, evaluation.base.outcomes
        order = np.argsort(scores.truth.values, kind="stable")[:: -(-len(scores.rows) // _MOST_POINTS)]
        actual, predicted = scores.truth.values[order], scores.predicted[order]
        if scores.truth.numeric:
            x, groups, ticks = actual, [(np.ones(len(order), dtype=bool), theme().accent)], None
            self.plot.set_titles(tr("Actual"), tr("Predicted"))
        else:
            x = np.linspace(1, len(scores.rows), len(order))
            groups = [(actual == index, each.name()) for index, each in enumerate(outcome_colours(evaluation.base))]
            ticks = [[(-1, tr("No diagnosis")), *((index, each.name[:12]) for index, each in enumerate(outcomes))]]
            self.plot.set_titles(tr("Samples, sorted and coloured by their actual outcome"), "")
        self.plot.getAxis("left").setTicks(ticks)
        self.plot.invertY(not scores.truth.numeric)
        self.plot.plot(x, actual, pen=pg.mkPen(theme().faint))
        for own, colour in groups:
            points = pg.ScatterPlotItem(
                x[own], predicted[own], data=scores.rows[order][own], size=7, pen=None, brush=faded(colour, 0.55)
            )
            points.sigClicked.connect(self._open_point)
            self.plot.addItem(points)
        self.plot.enableAutoRange()

    def _same_data(self) -> bool:
        data = self._page.project.data
        return bool(self.shown and data and data.rows is self.shown.data.rows)

    def _open_point(self, _: object, points: Any, *event: object) -> None:
        if self._same_data():
            self._page.host.go("diagnose", row=int(points[0].data()))

    def _open_cell(self, index: Index) -> None:
        model, true, predicted = self._confusion, index.row(), index.column() - 1
        if not (true < len(model.names) and 0 <= predicted < len(model.predictions) and self._same_data()):
            return
        if len(rows := model.evaluation.scores.rows_in(true, predicted)):
            about = tr(
                "Actually “{actual}”, predicted as “{predicted}” ({source})",
                actual=model.names[true],
                predicted=model.predictions[predicted],
                source=self.source.currentText(),
            )
            self._page.host.go("diagnose", rows=rows, about=about)

    def _export(self, name: str, make: Any) -> None:
        export_table(self._page, name, partial(make, self.shown))
