"""Every plot can be copied, or saved as PNG or SVG."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.gui import dialogs
from brbstudio.gui.widgets.basics import action
from brbstudio.render.theme import theme
from brbstudio.storage.atomic import replacing

_SHARPNESS = 2


def offer_picture(widget: QWidget) -> None:
    """Give a plot or any painted widget its context menu."""
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    action(widget, tr("Copy picture"), lambda: QGuiApplication.clipboard().setImage(_image(widget)), symbol="copy")
    action(widget, tr("Save picture…"), lambda: _ask_and_save(widget), symbol="export")


def save_picture(widget: QWidget, path: Path) -> None:
    buffer = QBuffer()
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(widget.logicalDpiX())
        drawing.setSize(widget.size())
        drawing.setViewBox(widget.rect())
        _paint(widget, drawing)
    else:
        _image(widget).save(buffer, "PNG")  # type: ignore[call-overload]
    with replacing(path) as stream:
        stream.write(buffer.data().data())


def _ask_and_save(widget: QWidget) -> None:
    if path := dialogs.ask_save_path(widget, tr("Save picture…"), tr("picture"), {"png": "PNG", "svg": "SVG"}):
        try:
            save_picture(widget, path)
        except InputError as error:
            dialogs.choose(widget, str(error), {"ok": tr("OK")})


def _image(widget: QWidget) -> QImage:
    image = QImage(widget.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    _paint(widget, image)
    return image


def _paint(widget: QWidget, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.fillRect(widget.rect(), theme().surface)
        if isinstance(widget, QGraphicsView):
            widget.scene().render(painter, QRectF(widget.rect()), widget.mapToScene(widget.rect()).boundingRect())
        else:
            widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
