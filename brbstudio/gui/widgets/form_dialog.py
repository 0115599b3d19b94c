"""The dialog with Cancel and one verb."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from brbstudio.core.language import tr
from brbstudio.gui.widgets.basics import Item, button, column, row
from brbstudio.gui.widgets.notices import Notice
from brbstudio.render.theme import MARGIN, WIDE


class FormDialog(QDialog):
    """Show it with `open()`; it deletes itself. `apply` raises `InputError` to keep it open, with the cause in it."""

    def __init__(self, parent: QWidget, title: str, verb: str, apply: Callable[[], object] = lambda: None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self._apply, self.notice = apply, Notice()
        self.confirm = button(verb, self.submit, kind="primary")

    def lay_out(self, *items: Item) -> None:
        buttons = row(None, button(tr("Cancel"), self.reject), self.confirm)
        self.setLayout(column(*items, self.notice, buttons, gap=WIDE, margin=MARGIN))
        self.confirm.setDefault(True)

    def submit(self) -> None:
        if self.notice.attempt(self._apply):
            self.accept()
