"""A recording's alarms, which follow its settings. Those of a live run are in the journal."""

from datetime import datetime

import polars as pl
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame

from brbstudio.core.language import tr
from brbstudio.gui.destinations import ToDiagnose
from brbstudio.gui.export_words import for_people
from brbstudio.gui.exporting import export_table
from brbstudio.gui.page import Page
from brbstudio.gui.pages.monitor.scene import Scene
from brbstudio.gui.widgets.basics import button, column, label, plain, row
from brbstudio.gui.widgets.table import Cell, TableModel, TableView
from brbstudio.monitor.alarms import GROUP, Alarm
from brbstudio.monitor.analysis import Method
from brbstudio.monitor.settings import fault_label
from brbstudio.render.theme import WIDE, theme
from brbstudio.workflows.live.monitoring import alarm_subject, alarm_table, finding_label, rule_readings


class _Rows(TableModel):
    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.alarms: tuple[Alarm, ...] = ()
        self.acknowledged: dict[tuple[int, int], datetime] = {}

    def moment(self, row: int) -> str:
        assert self.scene
        return self.scene.moment(row, with_date=True)

    def cell(self, row: int, column: int) -> Cell:
        assert self.scene
        alarm, look = self.alarms[row], theme()
        when = self.acknowledged.get(alarm.key)
        match column:
            case 0:
                return Cell(self.moment(alarm.start), swatch=QColor(look.border if when else look.error))
            case 1:
                return Cell(alarm_subject(alarm, self.scene.channels))
            case 2:
                return Cell(finding_label(alarm.state, alarm.fault))
            case 3 if alarm.disputed:
                text = tr("Disagree: {fault}", fault=fault_label(alarm.rules))
                return Cell(text, colour=look.warning, background=look.warning_soft)
            case 3:
                return Cell(tr("Agree") if alarm.network and alarm.rules else fault_label(alarm.rules) or "–")
            case 4:
                return Cell(f"{alarm.start + 1:,} – {alarm.end:,}")
            case 5:
                return Cell(tr("Active"), colour=look.error) if alarm.active else Cell(tr("Cleared"), colour=look.muted)
        return Cell(f"{when:%H:%M:%S}" if when else "", colour=look.muted)


class AlarmCard(QFrame):
    picked = Signal(object)

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._host, self._method, self._rows = page.host, Method(), _Rows()
        self._updating = False
        self.table = TableView(self._rows, whole_rows=True)
        self.table.setAccessibleName(tr("Alarms"))
        self.table.setMinimumHeight(84)
        self.table.selectionModel().selectionChanged.connect(self._selected)
        self.table.activated.connect(self._explain)
        self._count = label(kind="muted")
        self._explaining = button(tr("Explain"), self._explain, "diagnose", "primary")
        self._one = button(tr("Acknowledge"), lambda: self._acknowledge(self._chosen()), "check")
        self._all = button(tr("Acknowledge all"), lambda: self._acknowledge(list(self._rows.alarms)))
        self._exporting = button(tr("Export…"), self._export, "export")
        tools = row(
            label(tr("Alarms"), "heading"), self._count, None, self._explaining, self._one, self._all, self._exporting
        )
        self.setLayout(column(tools, (self.table, 1), margin=WIDE))
        self.reset()

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        return self._rows.alarms

    @property
    def unacknowledged(self) -> int:
        return sum(alarm.key not in self._rows.acknowledged for alarm in self.alarms)

    def reset(self) -> None:
        """Call this when the source changes."""
        self._rows.acknowledged = {}
        self._list(())
        self.table.set_widths(170, 130, 170, 230, 160, 90)

    def show_scene(self, scene: Scene, method: Method) -> None:
        before, self._rows.scene = self._rows.scene, scene
        if before is None or before.analysis is not scene.analysis or method is not self._method:
            self._method = method
            self._list(scene.analysis.alarms if scene.analysis else ())

    def _list(self, alarms: tuple[Alarm, ...]) -> None:
        chosen = {alarm.key for alarm in self._chosen()[:1]}
        grew, self._rows.alarms = len(alarms) != len(self.alarms), alarms
        headers = [
            tr("Start|time"),
            tr("Channel"),
            tr("Finding"),
            tr("Rules|opinion"),
            tr("Rows|range"),
            tr("State"),
            tr("Acknowledged"),
        ]
        self._updating = True
        self._rows.reshape(len(alarms), headers)
        if alarms and grew:
            self.table.select(next((at for at, each in enumerate(alarms) if each.key in chosen), 0))
        self._updating = False
        self._enable()

    def _chosen(self) -> list[Alarm]:
        return [self.alarms[at] for at in self.table.selected_rows()]

    def _selected(self) -> None:
        self._enable()
        if not self._updating and len(chosen := self._chosen()) == 1:
            self.picked.emit(chosen[0])

    def _enable(self) -> None:
        chosen, waiting = self._chosen(), self.unacknowledged
        text = tr("{count:,} in all, {waiting:,} to acknowledge", count=len(self.alarms), waiting=waiting)
        self._count.setText(text if self.alarms else tr("None so far"))
        self._explaining.setEnabled(len(chosen) == 1 and chosen[0].channel != GROUP and bool(self._method.rule_inputs))
        needs = tr(
            "To explain alarms, the rule base must read window features such as offset and spread. See the guide (F1)."
        )
        self._explaining.setToolTip(plain(tr("Open this alarm as a trace") if self._method.rule_inputs else needs))
        self._one.setEnabled(bool(chosen))
        self._all.setEnabled(waiting > 0)
        self._exporting.setEnabled(bool(self.alarms))

    def _acknowledge(self, alarms: list[Alarm]) -> None:
        for alarm in alarms:
            self._rows.acknowledged.setdefault(alarm.key, datetime.now())
        self._list(self.alarms)

    def _explain(self) -> None:
        if self._explaining.isEnabled() and self._rows.scene:
            (alarm,) = self._chosen()
            channel, time = self._rows.scene.channels[alarm.channel], self._rows.moment(alarm.start)
            about = tr("Alarm on {channel} from {time}", channel=channel, time=time)
            self._host.go(ToDiagnose(readings=rule_readings(self._method, alarm.features), about=about))

    def _export(self) -> None:
        if (scene := self._rows.scene) and (analysis := scene.analysis):
            moment, acknowledged = self._rows.moment, dict(self._rows.acknowledged)
            order = "channel", "start", pl.exclude("channel", "start")
            export_table(
                self._host,
                tr("Alarms"),
                lambda _: for_people(alarm_table(analysis, moment, acknowledged).select(order)),
            )
