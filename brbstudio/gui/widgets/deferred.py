"""A view that is built when it is first needed, so that its page opens sooner."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from brbstudio.gui.widgets.basics import column

View = TypeVar("View", bound=QWidget)


class Deferred(QWidget, Generic[View]):
    def __init__(self, build: Callable[[], View]) -> None:
        super().__init__()
        self._build, self._layout = build, column()
        self.setLayout(self._layout)

    @cached_property
    def view(self) -> View:
        self._layout.addWidget(view := self._build())
        view.show()
        return view
