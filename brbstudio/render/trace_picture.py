"""The trace as one picture that reads from left to right, for the screen and for paper."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from brbstudio.core.language import tr
from brbstudio.render.bars import paint_beliefs, paint_unassigned
from brbstudio.render.pen import CENTRE, RIGHT, Pen, text_width, wrapped_height
from brbstudio.render.reading_card import ReadingCard
from brbstudio.render.theme import Theme, faded, outcome_colours, theme
from brbstudio.rules import wording
from brbstudio.rules.codes import Reason
from brbstudio.rules.trace import FiredRule
from brbstudio.rules.whatif import Explanation

LEAST_WIDTH = 700
STAGES = 4
_TOP = 30
_MOST_OUTCOMES = 10
# The left and right edge of each stage, as shares of the width.
_COLUMNS = ((0.0, 0.265), (0.315, 0.605), (0.605, 0.755), (0.8, 1.0))


@dataclass(frozen=True)
class RuleCard:
    fired: FiredRule
    conditions: str
    area: QRectF
    """Over both the rule's stage and that of its beliefs."""


class TracePicture:
    """Laid out for a width, of which `height` follows. Where it can, it stays within `room`."""

    def __init__(self, explanation: Explanation, width: float, most_rules: int = 8, room: float = 440) -> None:
        self.trace, self.width = explanation.trace, width
        self._colours = outcome_colours(self.trace.base)
        self._columns = [(left * width, (right - left) * width) for left, right in _COLUMNS]
        self.readings = self._lay_out_readings(explanation, room)
        self.rules = self._lay_out_rules(most_rules)
        below = self.rules[-1].area.bottom() + 4 if self.rules else _TOP
        hidden = len(self.trace.fired) - len(self.rules)
        self.more = QRectF(self._columns[1][0], below, self._columns[1][1] + self._columns[2][1], 22 if hidden else 0)
        """The line that stands for the rules that are left out."""
        strongest = sorted(range(len(self._colours)), key=lambda index: -self.trace.beliefs[index])[:_MOST_OUTCOMES]
        self._outcomes = sorted(strongest)
        left, column = self._columns[3]
        self._verdict_height = (
            sum(wrapped_height(text, column - 20, size, size > 12) for text, size in self._verdict()) + 22
        )
        rows = 33 * (len(self._outcomes) + 1) + (44 if self.trace.utility is not None else 0)
        self.result = QRectF(left, _TOP, column, self._verdict_height + rows + 14)
        self.height = max(self.result.bottom(), self.more.bottom(), *(card.area.bottom() for card in self.readings)) + 2

    def _lay_out_readings(self, explanation: Explanation, room: float) -> list[ReadingCard]:
        shown = [(index, reading) for index, reading in enumerate(self.trace.readings) if reading.used]
        sweeps = {sweep.index: (sweep, rank) for rank, sweep in enumerate(explanation.sweeps, 1)}
        step = int(min(max((room - _TOP) / max(len(shown), 1), 102), 142))
        left, width = self._columns[0]
        return [
            ReadingCard(
                index, reading, QRectF(left, _TOP + step * order, width, step - 8), *sweeps.get(index, (None, 0))
            )
            for order, (index, reading) in enumerate(shown)
        ]

    def _lay_out_rules(self, most: int) -> list[RuleCard]:
        cards, top = [], float(_TOP)
        left, width = self._columns[1]
        for fired in self.trace.fired[:most]:
            conditions = wording.conditions_text(self.trace.base, fired.rule) or tr("Always applies")
            height = round(wrapped_height(conditions, width - self._number_width(fired) - 20)) + 30
            cards.append(RuleCard(fired, conditions, QRectF(left, top, width + self._columns[2][1], height)))
            top += height + 5
        return cards

    @staticmethod
    def _number_width(fired: FiredRule) -> float:
        return max(text_width(f"#{fired.index + 1}", bold=True), 24) + 6

    def _verdict(self) -> list[tuple[str, int]]:
        if self.trace.reason == Reason.DECIDED and self.trace.leading:
            lines = [(self.trace.leading.name[:60], 18), (self.trace.leading.description[:80], 12)]
        else:
            lines = [(wording.status_text(self.trace.reason), 18), (wording.reason_text(self.trace.reason), 12)]
        return [(text, size) for text, size in lines if text]

    def paint(
        self,
        painter: QPainter,
        look: Theme | None = None,
        stages: int = STAGES,
        pointed: RuleCard | None = None,
        with_values: bool = True,
        within: QRectF | None = None,
    ) -> None:
        """Only the first `stages` are drawn, and only the cards that reach `within`."""
        pen = Pen(painter, look or theme())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_headings(pen, stages)
        if stages > 1:
            self._paint_links(pen, pointed, stages == STAGES)
        for reading in self.readings:
            if within is None or within.intersects(reading.area):
                reading.paint(pen, self._colours, with_values)
        if stages > 1:
            for card in self.rules:
                if within is None or within.intersects(card.area):
                    self._paint_rule(pen, card, card is pointed, stages > 2)
            self._paint_rest(pen)
        if stages == STAGES:
            self._paint_result(pen)

    def _paint_headings(self, pen: Pen, stages: int) -> None:
        titles = tr("Readings and grades"), tr("Fired rules"), tr("They believe"), tr("Combined")
        for stage, ((left, width), title) in enumerate(zip(self._columns, titles, strict=True), 1):
            look, badge = pen.look, QRectF(left, 3, 18, 18)
            pen.box(badge, look.accent if stage <= stages else look.border, radius=9)
            pen.text(badge, str(stage), look.on_accent, 11, True, CENTRE)
            pen.text(
                QRectF(left + 24, 3, width - 24, 18), title, look.text if stage <= stages else look.faint, 13, True
            )

    def _paint_links(self, pen: Pen, pointed: RuleCard | None, to_result: bool) -> None:
        arrival = self.result.top() + self._verdict_height / 2 - 14
        for card in self.rules:
            middle, share = card.area.center().y(), card.fired.activation
            opacity = (
                0.9 if card is pointed else 0.08 if pointed else 0.12 + 0.45 * share / self.rules[0].fired.activation
            )
            for reading in self.readings:
                for grade in card.fired.rule.conditions.get(reading.reading.attribute.id, ()):
                    if port := reading.ports.get(grade):
                        start = QPointF(reading.area.right(), port.center().y())
                        pen.link(start, QPointF(card.area.left(), middle), faded(pen.look.accent, opacity), 1.2)
            if to_result:
                end = QPointF(self.result.left(), arrival + 14 * share)
                colour = faded(pen.look.accent, 0.6 if card is pointed else 0.25)
                pen.link(QPointF(card.area.right(), middle), end, colour, 1 + 13 * share)
                arrival += 28 * share

    def _paint_rule(self, pen: Pen, card: RuleCard, pointed: bool, with_beliefs: bool) -> None:
        look, fired = pen.look, card.fired
        condition = QRectF(card.area.topLeft(), card.area.bottomRight() - QPointF(self._columns[2][1], 0))
        pen.box(card.area if with_beliefs else condition, look.surface, look.accent if pointed else look.border)
        inner = condition.adjusted(8, 5, -10, -5)
        pen.paragraph(inner, f"#{fired.index + 1}", look.accent, bold=True)
        pen.paragraph(inner.adjusted(self._number_width(fired), 0, 0, 0), card.conditions)
        figures = QRectF(inner.left(), inner.bottom() - 16, inner.width(), 16)
        words = tr("match {matching:.2f} · weight {weight:.2f}", matching=fired.matching, weight=fired.activation)
        pen.text(figures, words, look.muted, 11)
        track = figures.adjusted(text_width(words, 11) + 8, 6, 0, -5)
        if track.width() > 12:
            pen.box(track, look.hover, radius=2)
            pen.box(QRectF(track.left(), track.top(), track.width() * fired.activation, 5), look.accent, radius=2)
        if with_beliefs:
            bar = QRectF(condition.right(), card.area.center().y() - 14, self._columns[2][1] - 8, 11)
            paint_beliefs(pen.painter, bar, fired.beliefs, self._colours, look)
            caption, best = bar.translated(0, 15).adjusted(0, 0, 0, 5), max(fired.beliefs)
            if best:
                pen.text(
                    caption.adjusted(0, 0, -30, 0), self.trace.base.outcomes[fired.beliefs.index(best)].name, size=11
                )
                pen.text(caption, wording.percent(best), size=11, align=RIGHT)
            else:
                pen.text(caption, tr("Unassigned"), look.muted, 11)

    def _paint_rest(self, pen: Pen) -> None:
        if rest := self.trace.fired[len(self.rules) :]:
            weight = sum(fired.activation for fired in rest)
            words = tr("{count:,} weaker rules, with weight {weight:.2f} in all", count=len(rest), weight=weight)
            pen.text(self.more, words, pen.look.accent, align=CENTRE)
        elif not self.rules:
            area = QRectF(self.more.left(), _TOP, self.more.width(), 60)
            pen.box(area, pen.look.header)
            pen.text(area, tr("No rule fires."), pen.look.muted, align=CENTRE)

    def _paint_result(self, pen: Pen) -> None:
        look, trace, decided = pen.look, self.trace, self.trace.reason == Reason.DECIDED
        pen.box(self.result, look.surface, look.border)
        banner = QRectF(self.result.left() + 1, self.result.top() + 1, self.result.width() - 2, self._verdict_height)
        pen.box(banner, faded(self._colours[trace.beliefs.argmax()], 0.18) if decided else look.warning_soft, radius=5)
        lines = banner.adjusted(9, 10, -9, 0)
        for text, size in self._verdict():
            pen.paragraph(lines, text, look.text if decided else look.warning, size, size > 12)
            lines.setTop(lines.top() + wrapped_height(text, lines.width(), size, size > 12) + 2)
        line = QRectF(lines.left(), banner.bottom() + 8, lines.width(), 18)
        for index in (*self._outcomes, None):
            name = tr("Unassigned") if index is None else trace.base.outcomes[index].name
            belief = trace.unassigned if index is None else float(trace.beliefs[index])
            leads = index is not None and trace.base.outcomes[index] is trace.leading
            pen.text(line.adjusted(0, 0, -38, 0), name, look.muted if index is None else "", bold=leads)
            pen.text(line, wording.percent(belief), bold=leads, align=RIGHT)
            pen.box(QRectF(line.left(), line.bottom(), line.width(), 8), look.header, radius=0)
            bar = QRectF(line.left(), line.bottom(), line.width() * belief, 8)
            if index is None:
                paint_unassigned(pen.painter, bar, look)
            else:
                pen.painter.fillRect(bar, self._colours[index])
            line.translate(0, 33)
        if trace.utility is not None and trace.utility_range:
            low, high = (wording.number(bound, 4) for bound in trace.utility_range)
            pen.text(line.translated(0, 4), tr("Utility"), look.muted)
            pen.text(line.translated(0, 4), wording.number(trace.utility, 4), size=15, bold=True, align=RIGHT)
            if low != high:
                pen.text(line.translated(0, 23), tr("{low} to {high}", low=low, high=high), look.muted, 11, align=RIGHT)
