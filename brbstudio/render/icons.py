from functools import cache
from importlib.resources import files

from PySide6.QtGui import QIcon, QPainter, QPixmap, Qt
from PySide6.QtSvg import QSvgRenderer

from brbstudio.render.theme import theme


def icon(name: str, colour: str | None = None) -> QIcon:
    """An icon of `resources/icons`, which takes the accent colour on a checked button."""
    result = QIcon(_drawn(name, colour or theme().muted))
    result.addPixmap(_drawn(name, theme().accent), QIcon.Mode.Normal, QIcon.State.On)
    result.addPixmap(_drawn(name, theme().faint), QIcon.Mode.Disabled)
    return result


@cache
def _drawn(name: str, colour: str) -> QPixmap:
    drawing = files("brbstudio.resources").joinpath(f"icons/{name}.svg").read_bytes()
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.replace(b"currentColor", colour.encode())).render(painter)
    return pixmap
