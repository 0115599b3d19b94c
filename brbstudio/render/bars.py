from collections.abc import Iterable, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from brbstudio.render.theme import Theme, faded, theme, unassigned_brush


def paint_beliefs(
    painter: QPainter, area: QRectF, beliefs: Iterable[float], colours: Sequence[QColor], look: Theme | None = None
) -> None:
    """A stacked bar. What the beliefs leave of 1 is unassigned."""
    left = area.left()
    for belief, colour in zip(beliefs, colours, strict=False):
        width = min(max(belief, 0.0) * area.width(), area.right() - left)
        painter.fillRect(QRectF(left, area.top(), width, area.height()), colour)
        left += width
    if area.right() - left > 0.01:
        paint_unassigned(painter, QRectF(left, area.top(), area.right() - left, area.height()), look)


def paint_unassigned(painter: QPainter, area: QRectF, look: Theme | None = None) -> None:
    painter.fillRect(area, faded((look or theme()).faint, 0.18))
    painter.fillRect(area, unassigned_brush(look))
