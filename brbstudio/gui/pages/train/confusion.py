"""The confusion matrix, whose cells share the room that it has."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent

from brbstudio.core.language import tr
from brbstudio.gui.widgets.table import Cell, Index, Table, TableModel
from brbstudio.render.theme import faded, outcome_colours, theme
from brbstudio.workflows.evaluate import Evaluation, figure_text

_WIDEST_NAME = 150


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


class ConfusionMatrix(Table):
    opened = Signal(object, str, str)
    """The rows of a cell's samples, their actual outcome and the predicted one."""

    def __init__(self) -> None:
        self._confusion = _Confusion()
        super().__init__(self._confusion)
        self.setAccessibleName(tr("Confusion matrix"))
        self.setTabKeyNavigation(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for picked in (self.clicked, self.activated):
            picked.connect(self._open)

    def show_evaluation(self, evaluation: Evaluation | None) -> None:
        if evaluation is None:
            self._confusion.reshape(0, [])
        else:
            self._confusion.show(evaluation)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if not (rows := self._confusion.rows):
            return
        room, count = self.maximumViewportSize(), len(self._confusion.headers) - 1
        names = min(max(self.sizeHintForColumn(0), self.horizontalHeader().sectionSizeHint(0)), _WIDEST_NAME)
        self.horizontalHeader().setDefaultSectionSize(min(max((room.width() - names) // count, 50), 110))
        self.verticalHeader().setDefaultSectionSize(min(max(room.height() // rows, 22), 56))
        self.setColumnWidth(0, names)

    def _open(self, index: Index) -> None:
        model, true, predicted = self._confusion, index.row(), index.column() - 1
        is_count = true < len(model.names) and 0 <= predicted < len(model.predictions)
        if is_count and len(rows := model.evaluation.scores.rows_in(true, predicted)):
            self.opened.emit(rows, model.names[true], model.predictions[predicted])
