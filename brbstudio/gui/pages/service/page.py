"""From a diagnosis to a confirmed repair: parts, links, the log, the baseline and cases."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QTabWidget

from brbstudio.core.language import tr
from brbstudio.gui.files import TABLE_ENDINGS
from brbstudio.gui.page import Page
from brbstudio.gui.pages.service.baseline import BaselineTab
from brbstudio.gui.pages.service.cases import CasesTab
from brbstudio.gui.pages.service.links import LinksTab
from brbstudio.gui.pages.service.log import LogTab
from brbstudio.gui.pages.service.parts import PartsTab
from brbstudio.gui.pages.service.priors import PriorsTab
from brbstudio.gui.pages.service.tab import Tab
from brbstudio.gui.widgets.basics import label

if TYPE_CHECKING:
    from brbstudio.gui.window import MainWindow


class ServicePage(Page):
    def __init__(self, host: MainWindow) -> None:
        super().__init__(host)
        self.parts, self.links, self.log = PartsTab(host), LinksTab(host), LogTab(host)
        self.cases, self.baseline, self.priors = CasesTab(host), BaselineTab(host), PriorsTab(host)
        self.tabs = QTabWidget()
        self._simulated = label(tr("The sample's curves are illustrative, and its history is simulated."), "caption")
        for tab, title in (
            (self.parts, tr("Parts")),
            (self.links, tr("Links between faults")),
            (self.log, tr("Service log")),
            (self.cases, tr("Cases")),
            (self.baseline, tr("Dempster baseline")),
            (self.priors, tr("Priors from history")),
        ):
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(self.refresh)
        self.lay_out(tr("Service"), [self._simulated, None], (self.tabs, 1))

    def refresh(self) -> None:
        self._simulated.setVisible(self.project.servicing.illustrative)
        if isinstance(tab := self.tabs.currentWidget(), Tab):
            tab.refresh()

    def reveal(self, **target: Any) -> None:
        """`case` is a case's id, and `tab` one of parts, links, log, cases, baseline and priors."""
        self.tabs.setCurrentWidget(getattr(self, "cases" if "case" in target else target["tab"]))
        self.refresh()
        if "case" in target:
            self.cases.select(target["case"])

    def accept_drop(self, paths: list[Path]) -> bool:
        if taken := self.tabs.currentWidget() is self.log and paths[0].suffix.lower()[1:] in TABLE_ENDINGS:
            self.log.preview(paths[0])
        return taken
