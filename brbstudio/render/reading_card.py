"""One reading on its membership curves or, if it is missing, the beliefs across its range."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen, QPolygonF

from brbstudio.core.language import tr
from brbstudio.render.bars import paint_unassigned
from brbstudio.render.pen import CENTRE, RIGHT, Pen, text_width
from brbstudio.render.theme import faded
from brbstudio.rules import wording
from brbstudio.rules.codes import Flag
from brbstudio.rules.diagnosis import memberships
from brbstudio.rules.trace import Reading
from brbstudio.rules.whatif import Sweep, across_range

_FIELD_WIDTH = 88


def _polygon(xs: np.ndarray, ys: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)])


@dataclass(frozen=True)
class ReadingCard:
    index: int
    reading: Reading
    area: QRectF
    sweep: Sweep | None = None
    rank: int = 0
    """Among the missing readings, from 1."""

    @cached_property
    def field(self) -> QRectF:
        """Where the value stands."""
        return QRectF(self.area.right() - _FIELD_WIDTH - 6, self.area.top() + 6, _FIELD_WIDTH, 24)

    @cached_property
    def plot(self) -> QRectF:
        return self.area.adjusted(12, 38, -self.area.width() * 0.34, -20)

    @cached_property
    def ports(self) -> dict[str, QRectF]:
        """The grades that the reading belongs to, by id: at most the three strongest."""
        shares = self.reading.memberships or {}
        strongest = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
        grades = [each for each in self.reading.attribute.grades if each.name in strongest and shares[each.name] > 0]
        height = min(34, (self.area.height() - 36) / max(len(grades), 1))
        left, top = self.plot.right() + 10, self.plot.center().y() + 7 - height * len(grades) / 2
        width = self.area.right() - left - 6
        return {each.id: QRectF(left, top + height * n, width, height) for n, each in enumerate(grades)}

    @cached_property
    def _axis(self) -> tuple[np.ndarray, np.ndarray]:
        """The referential values and their places. Crowded ones are spread evenly."""
        attribute, count = self.reading.attribute, len(self.reading.attribute.grades)
        if attribute.categorical:
            values, shares = np.arange(count, dtype=float), (np.arange(count) + 0.5) / count
        else:
            values = np.array(attribute.values, dtype=float)
            shares = (values - values[0]) / np.ptp(values)
            if attribute.log_axis or np.diff(shares).min() < 0.12:
                shares = np.linspace(0, 1, count)
        return values, self.plot.left() + self.plot.width() * shares

    def value_at(self, x: float) -> float:
        """The reading under the pointer, no more precise than a pixel is."""
        values, places = self._axis
        value = float(np.interp(x, places, values))
        if self.reading.attribute.categorical:
            return round(value)
        nearest = np.abs(places - x).argmin()
        if abs(places[nearest] - x) <= 2 or not places[0] < x < places[-1]:
            return float(values[nearest])
        return round(value, -int(np.floor(np.log10(np.interp(x + 1, places, values) - value))))

    def paint(self, pen: Pen, colours: list[QColor], with_value: bool) -> None:
        look, attribute, flag = pen.look, self.reading.attribute, self.reading.flag
        pen.box(self.area, look.surface, look.warning if flag >= Flag.IMPLAUSIBLE else look.border)
        title = QRectF(QPointF(self.area.left() + 10, self.field.top()), self.field.bottomLeft() - QPointF(4, 0))
        pen.text(
            title, f"{attribute.name} ({attribute.unit})" if attribute.unit else attribute.name, size=13, bold=True
        )
        if with_value:
            pen.text(self.field.adjusted(0, 0, -4, 0), self.value_text or wording.flag_text(flag), size=13, align=RIGHT)
        if self.sweep:
            self._paint_sweep(pen, self.sweep, colours)
        elif attribute.categorical:
            self._paint_categories(pen)
        else:
            self._paint_curves(pen)
        self._paint_axis(pen)
        names = {grade.id: grade.name for grade in attribute.grades}
        two_lines = any(
            port.height() >= 28 and text_width(names[key], bold=True) > port.width() - 27
            for key, port in self.ports.items()
        )
        for key, port in self.ports.items():
            share = f"{(self.reading.memberships or {})[names[key]]:.2f}"
            if two_lines:
                pen.text(port.translated(0, -7), names[key], look.accent, bold=True, align=RIGHT)
                pen.text(port.translated(0, 7), share, align=RIGHT)
            else:
                pen.text(port.adjusted(0, 0, -27, 0), names[key], look.accent, bold=True)
                pen.text(port, share, align=RIGHT)
        if self.sweep:
            aside = QRectF(QPointF(self.plot.right() + 10, self.plot.top()), self.area.bottomRight() - QPointF(4, 2))
            pen.paragraph(aside, tr("No. {rank} to measure", rank=self.rank), look.warning, bold=self.rank == 1)
        elif flag:
            words = wording.flag_text(flag)
            tag = QRectF(0, 0, min(text_width(words, 11) + 10, self.plot.width()), 16)
            tag.moveCenter(self.plot.center())
            pen.box(tag, look.warning_soft, radius=3)
            pen.text(tag, words, look.warning, 11, align=CENTRE)

    @property
    def value_text(self) -> str:
        attribute, value = self.reading.attribute, self.reading.value
        if self.reading.memberships is None:
            return ""
        return attribute.grades[int(value)].name if attribute.categorical else wording.number(value)

    def _paint_curves(self, pen: Pen) -> None:
        look, attribute, plot, painter = pen.look, self.reading.attribute, self.plot, pen.painter
        values = across_range(attribute, 60)
        xs, heights = np.interp(values, *self._axis), plot.bottom() - plot.height() * memberships(attribute, values)
        for grade, ys in zip(attribute.grades, heights.T, strict=True):
            if grade.id in self.ports:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(faded(look.accent, 0.10))
                painter.drawPolygon(_polygon(np.r_[xs[0], xs, xs[-1]], np.r_[plot.bottom(), ys, plot.bottom()]))
            painter.setPen(QPen(QColor(look.accent if grade.id in self.ports else look.scroll), 1.3))
            painter.drawPolyline(_polygon(xs, ys))
        if shares := self.reading.memberships:
            x = float(np.interp(self.reading.value, *self._axis))
            pen.line(QPointF(x, plot.top() - 4), QPointF(x, plot.bottom() + 2), look.text, 1.5)
            for share in (shares[grade.name] for grade in attribute.grades if grade.id in self.ports):
                pen.box(QRectF(x - 4, plot.bottom() - plot.height() * share - 4, 8, 8), look.accent, look.surface, 4)

    def _slots(self) -> list[QRectF]:
        width = self.plot.width() / len(self.reading.attribute.grades)
        return [QRectF(x - width * 0.42, self.plot.top(), width * 0.84, self.plot.height()) for x in self._axis[1]]

    def _paint_categories(self, pen: Pen) -> None:
        for grade, slot in zip(self.reading.attribute.grades, self._slots(), strict=True):
            pen.box(slot, pen.look.accent if grade.id in self.ports else pen.look.hover, radius=3)

    def _paint_sweep(self, pen: Pen, sweep: Sweep, colours: list[QColor]) -> None:
        xs, beliefs = np.interp(sweep.values, *self._axis), sweep.beliefs
        if sweep.attribute.categorical:
            xs, beliefs = (
                np.linspace(self.plot.left(), self.plot.right(), len(xs) + 1).repeat(2)[1:-1],
                beliefs.repeat(2, 0),
            )
        paint_unassigned(pen.painter, self.plot, pen.look)
        pen.painter.setPen(Qt.PenStyle.NoPen)
        tops = self.plot.bottom() - self.plot.height() * beliefs.cumsum(axis=1)
        for colour, ys in reversed([*zip(colours, tops.T, strict=True)]):
            pen.painter.setBrush(colour)
            pen.painter.drawPolygon(
                _polygon(np.r_[xs[0], xs, xs[-1]], np.r_[self.plot.bottom(), ys, self.plot.bottom()])
            )

    def _paint_axis(self, pen: Pen) -> None:
        """Grade names under curves and values under a sweep, as many as fit."""
        attribute, free_from = self.reading.attribute, -np.inf
        pen.line(self.plot.bottomLeft(), self.plot.bottomRight(), pen.look.border)
        for grade, x in zip(attribute.grades, self._axis[1], strict=True):
            words = wording.number(grade.value, 4) if self.sweep and grade.value is not None else grade.name
            width = min(text_width(words, 11), self.plot.width() / 2)
            left = max(x - width / 2, self.area.left() + 4)
            if left > free_from:
                pen.text(QRectF(left, self.plot.bottom() + 2, width, 15), words, pen.look.muted, 11)
                free_from = left + width + 3
