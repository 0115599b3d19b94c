"""A user who clicks, types and presses keys at random, and does not wait for anything."""

import random
import sys

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QGraphicsView,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from brbstudio.gui.widgets.trace_canvas import TraceCanvas
from brbstudio.storage.models import sample_names
from tests.driver import PAGES, wait

TEXTS = [
    "",
    "0",
    "1",
    "-1",
    "0.5",
    "2",
    "280",
    "1e400",
    "nan",
    "85%",
    "L",
    "D0",
    "正常",
    "<b>x</b> & {y}",
    "2025-03-01",
    "a/b",
]
KEYS = ["Delete", "Down", "Up", "Return", "Escape", "Ctrl+A", "Ctrl+C", "Ctrl+V", "Ctrl+D", "A", "R", "E", "1"]
TOUCHED = (
    QAbstractButton,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QAbstractSpinBox,
    QSlider,
    QTabBar,
    QAbstractItemView,
    QGraphicsView,
    TraceCanvas,
)
LEFT = Qt.MouseButton.LeftButton


class Monkey:
    def __init__(self, studio, seed):
        self.studio, self.chance, self.log = studio, random.Random(seed), []

    def act(self, pause=True):
        window, luck = self.studio.window, self.chance.random()
        others = [each for each in QApplication.topLevelWidgets() if each.isVisible() and each is not window]
        if popup := QApplication.activePopupWidget():
            popup.close()
        elif others and luck < 0.2:
            self.note("close", others[0])
            others[0].reject() if isinstance(others[0], QDialog) else others[0].close()
        elif others:
            self.touch_something(others[0])
        elif luck < 0.07 or window.page is None:
            window.go(PAGES[self.note(self.chance.choice([*PAGES][1:]))]())
            self.studio.until(lambda: window.page)
        elif luck < 0.13:
            getattr(self.studio.document.undo_stack, self.note(self.chance.choice(["undo", "undo", "redo"])))()
        elif luck < 0.135:
            window.set_appearance(language=self.note(self.chance.choice(["zh", "en"])))
        elif luck < 0.145 or (luck < 0.16 and window.jobs.running):
            self.use_a_menu()
        else:
            self.touch_something(window.page)
        if pause:
            wait(self.chance.choice([1, 1, 1, 5, 30]))

    def use_a_menu(self):
        """Jobs may be running: another project is opened over them, for instance."""
        window = self.studio.window
        commands = {
            "open": lambda: window.files.open_model(f"sample:{self.chance.choice(sample_names())}"),
            "replace": lambda: self.studio.open(self.studio.project, window.page_key, settle=False),
            "save": window.files.save,
            "import": window.import_data,
            "theme": lambda: window.set_appearance(theme=self.chance.choice(["light", "dark"])),
            "report": window.export_diagnosis_report,
        }
        commands[self.note(self.chance.choice([*commands]))]()

    def close_during_a_job(self):
        """As the user does it, through the questions about unsaved work."""
        window = self.studio.window
        for _ in range(100):
            if window.jobs.running:
                break
            self.act(pause=False)
        for _ in range(100):
            self.note("close the window")
            window.close()
            wait(10)
            if not window.isVisible():
                return
        raise AssertionError("the window does not close")

    def note(self, what, widget=None):
        name = "" if widget is None else f"{type(widget).__name__} {widget.property('text') or widget.accessibleName()}"
        self.log.append(f"{what} {name}")
        return what

    def point_in(self, widget):
        return QPoint(self.chance.randrange(max(widget.width(), 1)), self.chance.randrange(max(widget.height(), 1)))

    def touch_something(self, area):
        widgets = [
            each
            for each in area.findChildren(QWidget)
            if isinstance(each, TOUCHED) and each.isVisible() and each.isEnabled()
        ]
        if widgets:
            self.touch(
                self.chance.choices(
                    widgets,
                    [
                        4 if isinstance(each, QAbstractItemView) and not isinstance(each, QHeaderView) else 1
                        for each in widgets
                    ],
                )[0]
            )

    def touch(self, widget):
        chance = self.chance
        self.note("touch", widget)
        if isinstance(widget, QAbstractButton):
            if menu := getattr(widget, "menu", lambda: None)():
                menu.aboutToShow.emit()
                if actions := [each for each in menu.actions() if each.isEnabled() and each.text()]:
                    (picked := chance.choice(actions)).trigger()
                    self.note(picked.text())
            else:
                widget.click()
        elif isinstance(widget, QComboBox):
            if widget.count():
                widget.setCurrentIndex(index := chance.randrange(widget.count()))
                widget.activated.emit(index)
        elif isinstance(widget, QTabBar):
            widget.setCurrentIndex(chance.randrange(widget.count()))
        elif isinstance(widget, QLineEdit | QAbstractSpinBox):
            self.studio.type(widget, self.note(chance.choice(TEXTS)), settle=False)
        elif isinstance(widget, QPlainTextEdit) and not widget.isReadOnly():
            widget.setFocus()
            widget.insertPlainText(chance.choice(TEXTS))
        else:
            self.drag_or_press(widget)

    def drag_or_press(self, widget):
        surface, chance = getattr(widget, "viewport", lambda: widget)(), self.chance
        start = self.point_in(surface)
        end = chance.choice([start, self.point_in(surface)])
        widget.setFocus()
        QTest.mousePress(surface, LEFT, pos=start)
        # Windows' own drag and drop would wait for a real mouse.
        if not (sys.platform == "win32" and isinstance(widget, QAbstractItemView) and widget.dragEnabled()):
            QTest.mouseMove(surface, end)
        QTest.mouseRelease(surface, LEFT, pos=end)
        luck, actions = chance.random(), [each for each in widget.actions() if each.isEnabled()]
        if luck < 0.15 and actions and widget.isVisible():
            self.note((picked := chance.choice(actions)).text())
            picked.trigger()
        elif luck < 0.35 and widget.isVisible():
            self.note("double-click")
            QTest.mouseDClick(surface, LEFT, pos=end)
            if editors := [each for each in widget.findChildren(QLineEdit) if each.isVisible()]:
                self.studio.type(editors[-1], self.note(chance.choice(TEXTS)), settle=False)
        elif isinstance(widget, QAbstractItemView) and widget.isVisible() and luck < 0.85:
            QApplication.clipboard().setText(chance.choice([*TEXTS, "0.5\t0.5\n0.2\t0.1"]))
            QTest.keySequence(widget, self.note(chance.choice(KEYS)))
