"""The comparison of two rule bases as a table."""

from collections.abc import Sequence

from brbstudio.core.language import tr
from brbstudio.gui.widgets.table import Cell, TableModel
from brbstudio.render.theme import theme
from brbstudio.rules.comparison import Difference, value_text
from brbstudio.rules.wording import number


class DifferenceCells(TableModel):
    def __init__(self) -> None:
        super().__init__()
        self.differences: Sequence[Difference] = ()

    def show(self, differences: Sequence[Difference]) -> None:
        self.differences = differences
        self.reshape(len(differences), [tr("Where"), tr("What"), tr("Before"), tr("After"), tr("Change")])

    def cell(self, row: int, column: int) -> Cell:
        difference, look = self.differences[row], theme()
        if column == 0:
            return Cell(difference.place)
        if column == 1:
            return Cell(difference.what, colour={"added": look.good, "removed": look.error}.get(difference.change))
        if column == 2:
            return Cell(value_text(difference.before), colour=look.muted)
        if column == 3:
            return Cell(value_text(difference.after))
        shift = difference.shift
        return Cell("" if shift is None else "+" * (shift > 0) + number(shift, 3), colour=look.muted)
