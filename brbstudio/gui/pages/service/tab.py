"""What the tabs of the Service page share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QStackedWidget, QStyleOptionViewItem, QWidget

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.gui.jobs import Jobs, Latest
from brbstudio.gui.widgets.basics import Choice, Item, button, column, panel
from brbstudio.gui.widgets.notices import EmptyState, Notice
from brbstudio.gui.widgets.table import Cell, CellDelegate, Index, Table, TableModel
from brbstudio.project.project import Project
from brbstudio.project.service_edits import faults_of
from brbstudio.render.theme import outcome_colours, theme
from brbstudio.rules.cells import to_numbers
from brbstudio.workflows.priorities import equipment_names

if TYPE_CHECKING:
    from brbstudio.gui.window import MainWindow


class Tab(QWidget):
    """Shows its content, or an empty state that says what to do next."""

    def __init__(self, host: MainWindow, symbol: str) -> None:
        super().__init__()
        self.host, self.document, self.jobs = host, host.document, host.jobs
        self.notice, self.empty, self._views = Notice(closable=True), EmptyState(symbol), QStackedWidget()
        self._views.addWidget(self.empty)
        self._shown: tuple[object, ...] = ()
        self._colours: dict[str, tuple[str, QColor]] = {}
        self.setLayout(column(self.notice, (self._views, 1)))

    @property
    def project(self) -> Project:
        return self.document.project

    def lay_out(self, *content: Item) -> None:
        self._views.addWidget(panel(column(*content)))

    def refresh(self) -> None:
        sources = (self.project.base, *self.sources())
        if len(sources) != len(self._shown) or any(a is not b for a, b in zip(sources, self._shown, strict=True)):
            base, self._shown = self.project.base, sources
            pairs = zip(base.outcomes, outcome_colours(base), strict=True)
            self._colours = {outcome.id: (outcome.name, colour) for outcome, colour in pairs}
            self._views.setCurrentIndex(1)
            self.present()

    def sources(self) -> tuple[object, ...]:
        """What it shows besides the rule base. It is presented again only when one of these is another object."""
        raise NotImplementedError

    def present(self) -> None:
        raise NotImplementedError

    def show_empty(self, title: str, text: str, *buttons: QWidget) -> None:
        self.empty.say(title, text, *buttons)
        self._views.setCurrentIndex(0)

    def show_content(self) -> None:
        self._views.setCurrentIndex(1)

    def lacks_faults(self, least: int) -> bool:
        if lacking := len(faults_of(self.project)) < least:
            self.show_empty(
                tr("The rule base needs more faults"),
                tr("Ages and links order the inspection of faults. Normal outcomes and severity grades take no part."),
                button(tr("Edit the outcomes"), lambda: self.host.go("attributes"), "attributes", "primary"),
            )
        return lacking

    def edit(self, label: str, change: Callable[[], Project], gesture: object = None) -> bool:
        """One undo step. If the change is refused, the notice says why."""
        try:
            changed = change()
        except InputError as error:
            self.notice.say(str(error), "error")
            return False
        self.notice.clear()
        self.document.edit(label, changed, gesture)
        return True

    def outcome_cell(self, key: str, lost: str = "") -> Cell:
        if key in self._colours:
            return Cell(self._colours[key][0], swatch=self._colours[key][1])
        return Cell(lost or tr("deleted|outcome"), colour=theme().warning)

    def colour_of(self, key: str) -> QColor:
        return self.outcome_cell(key).swatch or QColor(theme().faint)


def typed_number(text: str) -> float:
    if not math.isfinite(value := float(to_numbers([text])[0])):
        raise InputError(tr("“{text}” is not a number.", text=text[:40]))
    return value


class EquipmentField(QComboBox):
    """Offers the equipment that the project knows, and takes a new name."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(editable=True)
        self._reader, self._needed = Latest(jobs, self), False
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setCompleter(None)  # type: ignore[arg-type]  # It would turn a new "A1" into the known "A12".

    def offer(self, project: Project) -> None:
        log, data = project.servicing.log, project.data
        self._needed = bool(data.equipment) if data is not None else bool(log) and all(each.equipment for each in log)
        self._reader.request("", lambda _: equipment_names(project), self._list)

    def name(self) -> str:
        """Where the samples name their equipment, work on none would reset no clock."""
        if self._needed and not self.currentText().strip():
            raise InputError(tr("Choose the equipment that this work was done on."))
        return self.currentText().strip()

    def _list(self, names: list[str]) -> None:
        typed = self.currentText()
        self.clear()
        self.addItems(names)
        self.setEditText(typed)


class Rows(TableModel):
    """A row for each item. A column in `editors` takes typed text, or the value picked from its `options`."""

    def __init__(self, cells_of: Callable[[Any], Sequence[Cell | str]]) -> None:
        super().__init__()
        self.items: Sequence[Any] = ()
        self.editors: dict[int, Callable[[Any, Any], object]] = {}
        self.options: dict[int, Callable[[], list[tuple[str, Any]]]] = {}
        self._cells_of = cells_of

    def show(self, items: Sequence[Any], headers: Sequence[str], tips: Sequence[str] = ()) -> None:
        self.items = items
        self.reshape(len(items), headers, tips)

    def cell(self, row: int, column: int) -> Cell:
        cell = self._cells_of(self.items[row])[column]
        return Cell(cell) if isinstance(cell, str) else cell

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() in self.editors else flags

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if value != self.cell(index.row(), index.column()).text:
            self.editors[index.column()](self.items[index.row()], value)
        return True


class RowTable(Table):
    def __init__(self, cells_of: Callable[[Any], Sequence[Cell | str]]) -> None:
        self.rows = Rows(cells_of)
        super().__init__(self.rows, whole_rows=True)
        self.setItemDelegate(_Delegate(self))

    @property
    def current(self) -> Any:
        return self.rows.items[self.currentIndex().row()] if self.currentIndex().isValid() else None

    @property
    def selected(self) -> list[Any]:
        return [self.rows.items[row] for row in self.selected_rows()]

    def set_widths(self, *widths: int) -> None:
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)


class _Delegate(CellDelegate):
    def __init__(self, table: RowTable) -> None:
        super().__init__(table)
        self._rows = table.rows

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if (options := self._rows.options.get(index.column())) is None:
            return super().createEditor(parent, option, index)
        choice = Choice(options())
        choice.setParent(parent)
        choice.activated.connect(lambda: self.commitData.emit(choice))
        choice.activated.connect(lambda: self.closeEditor.emit(choice))
        return choice

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, Choice):
            editor.setCurrentIndex(editor.findText(index.data()))
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if not isinstance(editor, Choice):
            super().setModelData(editor, model, index)
        elif editor.value() is not None:
            self._rows.editors[index.column()](self._rows.items[index.row()], editor.value())
