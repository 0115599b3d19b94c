"""A table that stays quick with a million rows."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QToolTip, QWidget

from brbstudio.core.language import tr
from brbstudio.gui.widgets.basics import plain
from brbstudio.render.bars import paint_beliefs
from brbstudio.render.icons import icon
from brbstudio.render.theme import GAP, WIDE, font, theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
CELL_ROLE = int(Role.UserRole)
_NO_PARENT = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
EDITABLE = READ_ONLY | Qt.ItemFlag.ItemIsEditable
_MOST_COPIED = 50_000


class Cell(NamedTuple):
    text: str = ""
    numeric: bool = False
    colour: str | None = None
    background: str | None = None
    swatch: QColor | None = None
    """A mark before the text, such as an outcome's colour."""
    bar: tuple[Sequence[float], Sequence[QColor]] | None = None
    """Beliefs and their colours, drawn in place of the text."""
    tip: str = ""


class TableModel(QAbstractTableModel):
    """Give `cell`, and call `reshape` when the content changes. To edit, add Qt's `flags` and `setData`."""

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.headers, self.header_tips = 0, list[str](), list[str]()

    def cell(self, row: int, column: int) -> Cell:
        raise NotImplementedError

    def reshape(self, rows: int, headers: Sequence[str], tips: Sequence[str] = ()) -> None:
        """While the shape stays the same, so do the selection and the scroll position."""
        same = (rows, len(headers)) == (self.rows, len(self.headers))
        if not same:
            self.beginResetModel()
        self.rows, self.headers, self.header_tips = rows, list(headers), list(tips)
        if not same:
            self.endResetModel()
        elif headers:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headers) - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(headers) - 1), [CELL_ROLE])

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return self.rows

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return len(self.headers)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return READ_ONLY

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.cell(index.row(), index.column()).text
        if role == Role.ToolTipRole:
            cell = self.cell(index.row(), index.column())
            return plain(cell.tip or (cell.text if len(cell.text) > 12 else ""))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == Role.DisplayRole else None
        if section < len(self.headers) and role in (Role.DisplayRole, Role.ToolTipRole):
            tip = self.header_tips[section] if section < len(self.header_tips) else ""
            return self.headers[section] if role == Role.DisplayRole else plain(tip or self.headers[section])
        return None


class ListedCells(TableModel):
    """For a short table whose cells are all at hand."""

    _cells: Sequence[Sequence[Cell | str]] = ()

    def show(self, headers: Sequence[str], cells: Sequence[Sequence[Cell | str]], tips: Sequence[str] = ()) -> None:
        self._cells = cells
        self.reshape(len(cells), headers, tips)

    def cell(self, row: int, column: int) -> Cell:
        cell = self._cells[row][column]
        return Cell(cell) if isinstance(cell, str) else cell


class CellDelegate(QStyledItemDelegate):
    """Asks the model once for each cell, where Qt's own painting would ask seven times."""

    def __init__(self, table: TableView) -> None:
        super().__init__(table)
        self._table = table

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Once only: a result that arrives meanwhile must not wipe what is being typed."""
        if not editor.property("filled"):
            editor.setProperty("filled", True)
            super().setEditorData(editor, index)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, look, area = self._table, theme(), option.rect
        cell = table.cells.cell(index.row(), index.column())
        if option.state & option.state.State_Selected:
            painter.fillRect(area, look.selection)
            if cell.background:
                painter.fillRect(area.adjusted(2, 2, -2, -2), cell.background)
        elif cell.background:
            painter.fillRect(area, cell.background)
        has_focus = option.state & option.state.State_HasFocus
        if has_focus and table.selectionBehavior() == table.SelectionBehavior.SelectItems:
            painter.setPen(look.accent)
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        area = area.adjusted(GAP - 2, 0, 2 - GAP, 0)
        if cell.bar:
            paint_beliefs(painter, QRectF(area.left(), area.center().y() - 5, area.width(), 12), *cell.bar)
            return
        if cell.swatch is not None:
            painter.fillRect(area.left(), area.center().y() - 4, 10, 10, cell.swatch)
            area.setLeft(area.left() + 16)
        if cell.text:
            painter.setPen(cell.colour or look.text)
            text = option.fontMetrics.elidedText(
                cell.text[:300].replace("\n", " "), Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, _RIGHT if cell.numeric else _LEFT, text)


class _HeaderView(QHeaderView):
    """Qt's own painting asks every cell whether it is selected, which takes seconds after select-all."""

    def __init__(self, orientation: Qt.Orientation, table: QTableView) -> None:
        super().__init__(orientation, table)
        self.setSectionsClickable(True)
        self.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Beyond the last section Qt would report section -1, which Python reads as the last."""
        if self.logicalIndexAt(event.position().toPoint()) >= 0:
            super().mouseDoubleClickEvent(event)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        look, across = theme(), self.orientation() == Qt.Orientation.Horizontal
        painter.fillRect(area, look.header)
        painter.setPen(look.border)
        painter.drawLine(area.topRight(), area.bottomRight())
        if across:
            painter.drawLine(area.bottomLeft(), area.bottomRight())
        area = area.adjusted(GAP - 2, 0, 2 - GAP, 0)
        if across and self.isSortIndicatorShown() and self.sortIndicatorSection() == section:
            arrow = "up" if self.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else "down"
            icon(arrow, look.accent).paint(painter, QRect(area.right() - 10, area.center().y() - 6, 13, 13))
            area.setRight(area.right() - 12)
        painter.setPen(look.muted)
        painter.setFont(font(12, bold=across))
        lines = str(self.model().headerData(section, self.orientation()) or "").split("\n")
        text = "\n".join(
            painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width()) for line in lines
        )
        painter.drawText(area, _LEFT if across else _RIGHT, text)

    def sectionSizeFromContents(self, section: int) -> QSize:
        text = str(self.model().headerData(section, self.orientation()) or "")
        return self.fontMetrics().size(0, text) + QSize(2 * GAP, WIDE)


class TableView(QTableView):
    def __init__(self, cells: TableModel, whole_rows: bool = False, numbered: bool = False) -> None:
        super().__init__()
        self.cells = cells
        self.setHorizontalHeader(_HeaderView(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_HeaderView(Qt.Orientation.Vertical, self))
        self.setModel(cells)
        cells.setParent(self)
        self.setItemDelegate(CellDelegate(self))
        self.setWordWrap(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(26)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setVisible(numbered)
        self.horizontalHeader().setStretchLastSection(True)
        if whole_rows:
            self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
            self.setTabKeyNavigation(False)

    def sizeHintForColumn(self, column: int) -> int:
        """From the first rows only, and from fewer far to the right, so that a wide table opens at once."""
        metrics = self.fontMetrics()
        cells = [self.cells.cell(row, column) for row in range(min(self.cells.rows, 30 if column < 15 else 8))]
        widths = (
            110 if cell.bar else metrics.horizontalAdvance(cell.text[:60]) + 16 * bool(cell.swatch) for cell in cells
        )
        return min(max(widths, default=0) + 2 * GAP, 320)

    def fit_columns(self) -> None:
        """Size the first columns to their content; a very wide table keeps the default for the rest."""
        for column in range(min(len(self.cells.headers), 60)):
            header_width = self.horizontalHeader().sectionSizeHint(column)
            self.setColumnWidth(column, max(self.sizeHintForColumn(column), header_width))

    def set_widths(self, *widths: int) -> None:
        """Of the first columns."""
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)

    def selected_rows(self) -> list[int]:
        return sorted({row for each in self._ranges() for row in range(each.top(), each.bottom() + 1)})

    def selected_columns(self) -> list[int]:
        return sorted({column for each in self._ranges() for column in range(each.left(), each.right() + 1)})

    def _ranges(self) -> list[QItemSelectionRange]:
        """`selectedIndexes()` would build an object for every cell."""
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def select(self, row: int, column: int = 0) -> None:
        """Without scrolling. Qt's own `selectRow` would toggle it while Ctrl is down, as after a shortcut."""
        flags = QItemSelectionModel.SelectionFlag
        rows = flags.Rows if self.selectionBehavior() == self.SelectionBehavior.SelectRows else flags.NoUpdate
        scrolling = self.hasAutoScroll()
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(self.cells.index(row, column), flags.ClearAndSelect | rows)
        self.setAutoScroll(scrolling)

    def go_to(self, row: int, column: int = 0) -> None:
        self.select(row, column)
        self.scrollTo(self.currentIndex(), self.ScrollHint.EnsureVisible)

    def copy(self) -> None:
        """The selected block, as Excel takes it. A table with more to copy overrides this with a job."""
        rows, columns = self.selected_rows(), self.selected_columns()
        if len(rows) * len(columns) > _MOST_COPIED:
            middle = self.mapToGlobal(self.rect().center())
            QToolTip.showText(middle, tr("That is too much to copy. Export it instead."), self)
        elif rows:
            copy_block([[self.cells.cell(row, column).text for column in columns] for row in rows])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() == Qt.Key.Key_F6:
            # The way out, since Tab goes from cell to cell.
            self.window().focusNextPrevChild(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Off: Qt would read every row to find the typed letter."""


def copy_block(block: Sequence[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, dialect="excel-tab", lineterminator="\n").writerows(block)
    QGuiApplication.clipboard().setText(text.getvalue())
