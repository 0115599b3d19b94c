"""The few strokes that painted pictures are made of."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from brbstudio.render.theme import Theme, font

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_WRAPPED = int(Qt.AlignmentFlag.AlignTop) | int(Qt.TextFlag.TextWordWrap)


def text_width(text: str, size: int = 12, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold)).horizontalAdvance(text)


def wrapped_height(text: str, width: float, size: int = 12, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold)).boundingRect(QRectF(0, 0, width, 10_000), _WRAPPED, text).height()


@dataclass(frozen=True)
class Pen:
    painter: QPainter
    look: Theme

    def text(
        self,
        area: QRectF,
        text: str,
        colour: str = "",
        size: int = 12,
        bold: bool = False,
        align: Qt.AlignmentFlag = LEFT,
    ) -> None:
        """One line, cut short with an ellipsis."""
        self._ink(colour, size, bold)
        fitted = QFontMetricsF(font(size, bold)).elidedText(text, Qt.TextElideMode.ElideRight, area.width() + 1)
        self.painter.drawText(area, int(align) | int(Qt.TextFlag.TextDontClip), fitted)

    def paragraph(self, area: QRectF, text: str, colour: str = "", size: int = 12, bold: bool = False) -> None:
        self._ink(colour, size, bold)
        self.painter.drawText(area, _WRAPPED, text)

    def box(self, area: QRectF, fill: str | QColor, border: str = "", radius: float = 6) -> None:
        self.painter.setPen(QPen(QColor(border), 1) if border else Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(fill))
        self.painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5) if border else area, radius, radius)

    def line(self, start: QPointF, end: QPointF, colour: str | QColor, width: float = 1) -> None:
        self.painter.setPen(QPen(QColor(colour), width))
        self.painter.drawLine(start, end)

    def link(self, start: QPointF, end: QPointF, colour: QColor, width: float) -> None:
        """A curve that leaves and arrives level."""
        path, middle = QPainterPath(start), (start.x() + end.x()) / 2
        path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
        self.painter.strokePath(path, QPen(colour, width, c=Qt.PenCapStyle.FlatCap))

    def _ink(self, colour: str, size: int, bold: bool) -> None:
        self.painter.setFont(font(size, bold))
        self.painter.setPen(QColor(colour or self.look.text))
