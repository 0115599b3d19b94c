"""The main window: it holds the document, the jobs and the pages, and links them."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from PySide6.QtCore import QByteArray, QObject, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QMainWindow, QStackedWidget, QStatusBar

from brbstudio.core.language import tr
from brbstudio.gui import dialogs
from brbstudio.gui.appearance import apply_appearance
from brbstudio.gui.document import Document
from brbstudio.gui.files import TABLE_ENDINGS, Files
from brbstudio.gui.frame import JobIndicator, SideBar
from brbstudio.gui.jobs import Jobs, Latest
from brbstudio.gui.menus import build_menus
from brbstudio.gui.page import Page
from brbstudio.gui.pages.home import HomePage
from brbstudio.gui.settings import settings
from brbstudio.gui.widgets.basics import column, panel, row
from brbstudio.gui.widgets.notices import EmptyState, Notice
from brbstudio.render.icons import icon

_loaded: dict[str, ModuleType] = {}


def load(name: str) -> ModuleType:
    """Import a module of `gui` and ready the kernel. The first time takes seconds, so it runs as a job."""
    from brbstudio.rules.diagnosis import warm_up

    warm_up()
    _loaded[name] = import_module(f"brbstudio.gui.{name}")
    _exempt_libraries()
    return _loaded[name]


@cache
def _exempt_libraries() -> None:
    """Their objects never die, and would make up most of each garbage collection. Once, lest projects be kept."""
    gc.freeze()


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        apply_appearance()
        super().__init__()
        self.jobs = Jobs(self)
        self.document = Document(self.jobs, self)
        self.files = Files(self)
        self.exports = QObject(self)
        """Owns the jobs that write a file for the user."""
        self.pages: dict[str, Page] = {}
        self.page_key = "home"
        self._page_loader = Latest(self.jobs, self)
        self._may_close = False
        self.jobs.failed.connect(self.show_error)
        self.document.replaced.connect(self._drop_pages)
        for signal in (self.document.changed, self.document.replaced, self.document.saved):
            signal.connect(self._show_title)
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("logo"))
        self.resize(self.screen().availableSize().boundedTo(QSize(1366, 768)))
        if isinstance(geometry := settings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._build()

    @property
    def page(self) -> Page | None:
        """The page in view, once it has loaded."""
        return self.pages.get(self.page_key)

    def go(self, key: str, **target: Any) -> None:
        """Show a page, and in it a target such as `rule=id`, which its `reveal` takes."""
        self.page_key = key
        self.side_bar.mark(key)
        if key not in self.pages:
            if key != "home" and f"pages.{key}" not in _loaded:
                self._stack.setCurrentWidget(self._waiting)
                self._page_loader.request("", lambda _: load(f"pages.{key}"), lambda _: self.go(key, **target))
                return
            kind = HomePage if key == "home" else getattr(_loaded[f"pages.{key}"], f"{key.title()}Page")
            self.pages[key] = kind(self)
            self._stack.addWidget(self.pages[key])
        self._page_loader.cancel()
        self._stack.setCurrentWidget(self.pages[key])
        # Qt hands the focus to the first button, which then looks chosen.
        if isinstance(self.focusWidget(), QAbstractButton | None):
            self.pages[key].setFocus()
        if target:
            self.pages[key].reveal(**target)

    def call(self, module: str, function: str, *arguments: Any, **options: Any) -> None:
        """Call `function(window, ...)` of a module of `gui`, which is first loaded in the background."""

        def run(loaded: ModuleType) -> None:
            getattr(loaded, function)(self, *arguments, **options)

        if module in _loaded:
            run(_loaded[module])
        else:
            self.jobs.start(self, tr("Getting ready"), lambda _: load(module), run)

    def import_data(self, path: Path | None = None, then: Callable[[], object] | None = None) -> None:
        """Preview a table and make it the project's data. `then` follows if the user accepts it."""
        paths = [path] if path else dialogs.ask_open_paths(self, tr("Import readings…"), tr("Tables"), TABLE_ENDINGS)
        if paths:
            self.call("importing", "import_file", paths[0], then=then or self._show_imported)

    def paste_data(self) -> None:
        self.call("importing", "import_clipboard", then=self._show_imported)

    def learn_from_data(self) -> None:
        if self.document.project.data is None:
            self.import_data(then=lambda: self.go("learn"))
        else:
            self.go("learn")

    def show_guide(self) -> None:
        self.call("guide", "show_guide", self.page_key)

    def notify(self, text: str) -> None:
        """Say in passing that something was done."""
        self.statusBar().showMessage(text, 8000)

    def show_error(self, text: str) -> None:
        """For a problem that has no place on a page."""
        self.banner.say(text, "error")

    def set_appearance(self, **choices: str) -> None:
        """`language` is "zh" or "en", and `theme` is "light" or "dark"."""
        if self.may_drop_pages():
            for name, choice in choices.items():
                settings().setValue(name, choice)
            # Later, because the menu or button that asked for this is among what is rebuilt.
            QTimer.singleShot(0, self, self._rebuild)

    def may_drop_pages(self) -> bool:
        at_risk = [text for page in self.pages.values() if (text := page.unfinished_work())]
        return not at_risk or dialogs.confirm(self, "\n".join(at_risk), tr("Go on anyway"))

    def shut_down(self) -> None:
        """Close without asking."""
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            event.ignore()
            writing = any(job.owner is self.exports for job in self.jobs.running)
            question = tr("A file is still being exported. Quitting now abandons it.")
            if not writing or dialogs.confirm(self, question, tr("Go on anyway")):
                self.files.after_saving_changes(lambda: QTimer.singleShot(0, self, self.shut_down))
            return
        settings().setValue("geometry", self.saveGeometry())
        self._drop_pages()

    def finish(self) -> None:
        """After closing: wait for the jobs to end, and only then remove the autosave that one may be writing."""
        self.jobs.shut_down()
        self.files.autosave.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        # Later, so that a dialog does not hold up the program that the files were dragged from.
        QTimer.singleShot(0, self, lambda: self._take(paths))

    def _take(self, paths: list[Path]) -> None:
        if not (self.page and self.page.accept_drop(paths)):
            self.files.open_paths(paths)

    def _show_imported(self) -> None:
        if self.page_key == "home":
            self.go("diagnose" if self.document.project.base.rules else "data")

    def _build(self) -> None:
        self.side_bar, self.banner, self._stack = SideBar(self.go), Notice(closable=True), QStackedWidget()
        self._waiting = EmptyState(
            "clock", tr("Getting ready"), tr("The first start after installing takes a few seconds.")
        )
        self._stack.addWidget(self._waiting)
        self.setCentralWidget(panel(row(self.side_bar, (column(self.banner, (self._stack, 1), gap=0), 1), gap=0)))
        self.setMenuBar(build_menus(self))
        self.setStatusBar(QStatusBar())
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(indicator := JobIndicator(self.jobs))
        self.statusBar().setFixedHeight(26)
        indicator.hide()
        self._show_title()
        self.go(self.page_key)

    def _rebuild(self) -> None:
        self._drop_pages()
        apply_appearance()
        if self.document.analysis_problem:
            self.document.analyse()
        self._build()

    def _drop_pages(self) -> None:
        self.banner.clear()
        self._page_loader.cancel()
        self._stack.setCurrentWidget(self._waiting)
        for page in self.pages.values():
            page.shut_down()
            self.jobs.cancel_within(page)
            self._stack.removeWidget(page)
            page.deleteLater()
        self.pages = {}

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.document.title.replace('[*]', '[*][*]')}[*] – BRB Studio")
        self.setWindowModified(self.document.modified)
