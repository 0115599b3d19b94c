"""The trace on the screen: the picture, in which readings can be typed or dragged, and the sentence under it."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QToolTip, QWidget

from brbstudio.core.language import tr
from brbstudio.gui.jobs import Jobs, Latest
from brbstudio.gui.widgets.basics import Choice, button, column, panel, plain, scrolling, set_kind
from brbstudio.gui.widgets.notices import Notice
from brbstudio.gui.widgets.pictures import offer_picture
from brbstudio.render.reading_card import ReadingCard
from brbstudio.render.trace_picture import LEAST_WIDTH, STAGES, RuleCard, TracePicture
from brbstudio.rules import wording
from brbstudio.rules.cells import to_numbers
from brbstudio.rules.codes import Reason
from brbstudio.rules.parts import Attribute
from brbstudio.rules.whatif import Explanation, Scenario, explain

_FIRST_RULES, _MORE_RULES = 8, 24


class TraceCanvas(QWidget):
    reading_changed = Signal(int, float)
    rule_clicked = Signal(str)

    def __init__(self, editable: bool) -> None:
        super().__init__()
        self.picture: TracePicture | None = None
        self.fields: dict[int, QLineEdit | Choice] = {}
        """By the attribute's position."""
        self.stages, self.most_rules = STAGES, _FIRST_RULES
        self.room: Callable[[], float] = lambda: (self.parentWidget() or self).height()
        """The height within which the picture tries to stay."""
        self._editable = editable
        self._explanation: Explanation | None = None
        self._fields_for: list[tuple[int, Attribute]] = []
        self._pointed: RuleCard | None = None
        self._dragged: int | None = None
        self.setMouseTracking(True)
        self.setMinimumWidth(LEAST_WIDTH)
        offer_picture(self)

    def show_explanation(self, explanation: Explanation | None) -> None:
        self._explanation, self._pointed = explanation, None
        room = self.room()
        self.picture = TracePicture(explanation, self.width() - 1, self.most_rules, room) if explanation else None
        self.setMinimumHeight(math.ceil(self.picture.height) if self.picture else 0)
        if self._editable:
            self._place_fields(self.picture.readings if self.picture else [])
        self.update()

    def show_stages(self, stages: int) -> None:
        self.stages = stages
        self.update()

    def _place_fields(self, cards: list[ReadingCard]) -> None:
        if (wanted := [(card.index, card.reading.attribute) for card in cards]) != self._fields_for:
            for old in self.fields.values():
                old.blockSignals(True)
                old.hide()
                old.deleteLater()
            self._fields_for, self.fields = wanted, {index: self._field(index, each) for index, each in wanted}
        for card in cards:
            field = self.fields[card.index]
            field.setGeometry(card.field.toRect())
            if isinstance(field, Choice):
                field.set_value(int(card.reading.value) if card.reading.memberships else None)
            elif not (field.hasFocus() and field.isModified()):
                field.setText(card.value_text)
                field.setCursorPosition(0)
                field.setPlaceholderText(wording.flag_text(card.reading.flag))

    def _field(self, index: int, attribute: Attribute) -> QLineEdit | Choice:
        field: QLineEdit | Choice
        if attribute.categorical:
            options = [(tr("missing"), None), *((grade.name, place) for place, grade in enumerate(attribute.grades))]
            field = Choice(
                options, lambda place: self.reading_changed.emit(index, math.nan if place is None else place)
            )
        else:
            field = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
            field.textEdited.connect(partial(self._typed, index, field))
            field.editingFinished.connect(partial(self._finish_typing, field))
        field.setParent(self)
        field.setStyleSheet("QLineEdit, QComboBox { padding: 0 3px; }")
        field.setAccessibleName(attribute.name)
        field.setToolTip(tr("Type a reading, or drag it on the curves. The data stay as they are."))
        field.show()
        return field

    def _typed(self, index: int, field: QLineEdit, text: str) -> None:
        # What is no number is traced as unreadable, so the picture never shows another value than the field.
        value = float(to_numbers([text])[0])
        set_kind(field, "error" if math.isinf(value) else "")
        self.reading_changed.emit(index, value)

    def _finish_typing(self, field: QLineEdit) -> None:
        field.setModified(False)
        set_kind(field, "")

    def _rule_at(self, point: QPointF) -> RuleCard | None:
        cards = self.picture.rules if self.picture and self.stages > 1 else []
        return next((card for card in cards if card.area.contains(point)), None)

    def _curves_at(self, point: QPointF) -> ReadingCard | None:
        cards = self.picture.readings if self.picture and self._editable else []
        return next((card for card in cards if card.plot.adjusted(-8, -6, 8, 18).contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture:
            with QPainter(self) as painter:
                self.picture.paint(painter, None, self.stages, self._pointed, not self._editable, QRectF(event.rect()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.show_explanation(self._explanation)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self.picture is None:
            return
        if curves := self._curves_at(event.position()):
            self._dragged = curves.index
            self.setFocus()
            self.mouseMoveEvent(event)
        elif rule := self._rule_at(event.position()):
            self.rule_clicked.emit(rule.fired.rule.id)
        elif self.picture.more.contains(event.position()):
            self.most_rules += _MORE_RULES
            self.show_explanation(self._explanation)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.picture is None:
            return
        point = event.position()
        if dragged := next((card for card in self.picture.readings if card.index == self._dragged), None):
            self.reading_changed.emit(dragged.index, dragged.value_at(point.x()))
            return
        if (pointed := self._rule_at(point)) is not self._pointed:
            self._pointed = pointed
            self.update()
        shapes = Qt.CursorShape
        clickable = pointed or self.picture.more.contains(point)
        self.setCursor(
            shapes.SizeHorCursor
            if self._curves_at(point)
            else shapes.PointingHandCursor
            if clickable
            else shapes.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain(self._tip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def _tip_at(self, point: QPointF) -> str:
        if self.picture is None:
            return ""
        if card := self._rule_at(point):
            fired = card.fired
            figures = tr(
                "Matching degree α = {matching:.4g}, rule weight θ = {theta:.4g}, activation weight w = {weight:.4g}",
                matching=fired.matching,
                theta=fired.rule.weight,
                weight=fired.activation,
            )
            lines = [wording.rule_sentence(self.picture.trace.base, fired.rule), figures, fired.rule.note]
            if fired.observed < 1:
                lines.append(
                    tr(
                        "Only {share} of its conditions have a reading, and its beliefs count that much.",
                        share=wording.percent(fired.observed),
                    )
                )
            return "\n".join(filter(None, [*lines, *(f"“{source.text}”" for source in fired.rule.sources[:2])]))
        for each in self.picture.readings:
            if each.area.contains(point):
                attribute = each.reading.attribute
                grades = [
                    f"{grade.name}: {wording.reading_text(attribute, grade.value)}"
                    for grade in attribute.grades
                    if grade.value is not None
                ]
                about = tr("The colours show the beliefs that each possible reading would give.") if each.sweep else ""
                return "\n".join(
                    filter(None, [attribute.name, attribute.description, attribute.formula, *grades[:12], about])
                )
        return ""


class TraceView(QWidget):
    """`show_scenario` sets the sample. The user's what-if changes stand on top of it until `restore`."""

    explained = Signal(object)
    """With each new `Explanation`."""

    def __init__(self, jobs: Jobs, editable: bool = True) -> None:
        super().__init__()
        self.canvas = TraceCanvas(editable)
        self.canvas.reading_changed.connect(self._change)
        self.rule_clicked = self.canvas.rule_clicked
        self.sentence, self.advice, self._what_if = Notice(text_kind="lead"), Notice(), Notice()
        self.explanation: Explanation | None = None
        self.original: Scenario | None = None
        self.scenario: Scenario | None = None
        self.row: int | None = None
        """The row of the data that `original` came from."""
        self.ages: dict[str, float] = {}
        """What the user typed, by part id."""
        self.equipment = ""
        """Whose log gives the ages when there is no `row`."""
        self._tracer = Latest(jobs, self, interrupt=False)
        self._steps = column(self.canvas, None)
        self._area = scrolling(panel(self._steps))
        self.canvas.room = self._area.viewport().height
        self.setLayout(column((self._area, 1), self._what_if, self.sentence, self.advice, gap=6))

    def add_step(self, step: QWidget) -> None:
        """It follows the picture, and scrolls with it."""
        self._steps.insertWidget(self._steps.count() - 1, step)

    @property
    def changed(self) -> bool:
        """Whether the user has changed a reading."""
        return self.scenario is not self.original

    def show_scenario(self, scenario: Scenario | None, row: int | None = None) -> None:
        self.original, self.row = scenario, row
        self.canvas.most_rules = _FIRST_RULES
        self.restore()

    def restore(self) -> None:
        for field in self.canvas.fields.values():
            field.clearFocus()
        self._what_if.clear()
        self.ages = {}
        self._trace(self.original)

    def change_age(self, part: str, age: float) -> None:
        self._offer_way_back()
        self.ages[part] = age

    def _change(self, index: int, value: float) -> None:
        if self.scenario is None or self.explanation is None or self.explanation.trace.base is not self.scenario.base:
            return
        self._offer_way_back()
        self._trace(self.scenario.with_reading(index, value))

    def _offer_way_back(self) -> None:
        if not self._what_if.text() and self.original and self.original.inputs:
            back = button(tr("Back to the sample"), self.restore, "reset", "link")
            self._what_if.say(tr("What if: these are not the measured readings."), "warning", back)

    def _trace(self, scenario: Scenario | None) -> None:
        self.scenario = scenario
        if self.explanation and (scenario is None or scenario.base is not self.explanation.trace.base):
            self._tracer.cancel()
            self._show(None)
        if scenario is None:
            self._tracer.cancel()
        else:
            self._tracer.request("", lambda _: explain(scenario), self._show)

    def _show(self, explanation: Explanation | None) -> None:
        if explanation and (self.scenario is None or explanation.scenario.base is not self.scenario.base):
            return
        self.explanation = explanation
        self.canvas.show_explanation(explanation)
        decided = explanation and explanation.trace.reason == Reason.DECIDED
        self.sentence.say(explanation.trace.sentence if explanation else "", "info" if decided else "warning")
        self.advice.say(explanation.advice if explanation else "")
        if explanation:
            self.explained.emit(explanation)
