"""The selected outcome's settings, beside an overview of them all."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr
from brbstudio.gui.jobs import Latest
from brbstudio.gui.pages.attributes.editing import Editing
from brbstudio.gui.widgets.basics import Choice, card, column, form, label, plain, row
from brbstudio.gui.widgets.fields import Field, number_text, typed_names
from brbstudio.gui.widgets.notices import Notice
from brbstudio.gui.widgets.table import Cell, ListedCells, TableView
from brbstudio.project.outcome_edits import change_outcome, rename_outcome
from brbstudio.project.part_edits import position, with_base
from brbstudio.project.project import Project
from brbstudio.render.theme import WIDE, outcome_colours
from brbstudio.rules.parts import Outcome
from brbstudio.tabular.numbers import read_number
from brbstudio.workflows.data.targets import read_targets

_Uses = tuple[Counter[str], dict[str, int], str]


def _roles() -> dict[str, str]:
    return {"normal": tr("Normal: nothing is wrong"), "fault": tr("Fault"), "severity": tr("Degree of severity")}


class OutcomeEditor(QWidget):
    def __init__(self, editing: Editing, select: Callable[[str], object]) -> None:
        super().__init__()
        self._editing, self.outcome = editing, Outcome("", "")
        self._counter = Latest(editing.page.jobs, self)
        self._counted: Project | None = None
        self._uses: _Uses = Counter(), {}, ""
        self._typing = object()
        self.notice = notice = Notice()
        self.name = Field(self._rename, notice)
        self.role = Choice([(text, role) for role, text in _roles().items()], lambda role: self._change(role=role))
        self.role.setToolTip(plain(tr("A sample is never called normal while one of its readings is in doubt.")))
        self.utility = Field(
            lambda text: self._change(utility=read_number(text)),
            notice,
            tr("Optional: a number, for outcomes that lie on a scale"),
            tr("When every outcome has a utility, the rule base also estimates a number, such as the size of a leak."),
        )
        self.aliases = Field(
            lambda text: self._change(aliases=typed_names(text)),
            notice,
            tr("Separated by commas"),
            tr("Other names for it in the target column and in reports"),
        )
        self.description = Field(lambda text: self._change(description=text.strip()), notice)
        self.advice = QPlainTextEdit(placeholderText=tr("What the operator should do about it"), tabChangesFocus=True)
        self.advice.setMaximumHeight(110)
        self.advice.textChanged.connect(lambda: self._change(self._typing, advice=self.advice.toPlainText()))
        fields = form((tr("Name"), self.name), (tr("Role"), self.role), (tr("Utility"), self.utility))
        words = form((tr("Aliases"), self.aliases), (tr("Description"), self.description), (tr("Advice"), self.advice))
        self._cells, self._problem = ListedCells(), Notice()
        self.overview = TableView(self._cells, whole_rows=True)
        self.overview.clicked.connect(lambda index: select(editing.project.base.outcomes[index.row()].id))
        ways = [(tr("Evidential reasoning (usual)"), "evidential"), (tr("Weighted sum"), "weighted_sum")]
        self.combination = Choice(ways, self._combine, name=tr("Rules are combined by"))
        combining = row(label(tr("Rules are combined by"), "muted"), self.combination)
        self.combination.setToolTip(plain(tr("In evidential reasoning, rules that agree strengthen one another.")))
        own = card(row((fields, 1), (words, 1), gap=2 * WIDE), notice, title=tr("Outcome"))
        heading = row(label(tr("All outcomes"), "heading"), None, combining)
        self.setLayout(column(own, (card(heading, self._problem, (self.overview, 1)), 1), gap=WIDE))

    def present(self, outcome: Outcome) -> None:
        anew, self.outcome, project = outcome.id != self.outcome.id, outcome, self._editing.project
        if anew:
            self._typing = object()
        self.name.present(outcome.name, anew)
        self.role.set_value(outcome.role)
        self.utility.present(number_text(outcome.utility), anew)
        self.aliases.present(listed(outcome.aliases), anew)
        self.description.present(outcome.description, anew)
        if self.advice.toPlainText() != outcome.advice:
            with QSignalBlocker(self.advice):
                self.advice.setPlainText(outcome.advice)
        self.combination.set_value(project.base.combination)
        self._list(self._uses)
        if project is not self._counted:
            self._counted = project
            self._counter.request("", lambda _: _count_uses(project), self._list)

    def _list(self, uses: _Uses) -> None:
        self._uses = rules, samples, problem = uses
        base, roles = self._editing.project.base, _roles()
        headers = [
            tr("Outcome"),
            tr("Role"),
            tr("Utility"),
            tr("Rules"),
            tr("Samples"),
            tr("Description"),
            tr("Advice"),
        ]
        cells: list[list[Cell | str]] = [
            [
                Cell(each.name, swatch=colour),
                roles[each.role],
                Cell(number_text(each.utility), numeric=True),
                Cell(f"{rules[each.id]:,}", numeric=True),
                Cell(f"{samples[each.id]:,}" if each.id in samples else "", numeric=True),
                each.description,
                each.advice,
            ]
            for each, colour in zip(base.outcomes, outcome_colours(base), strict=True)
        ]
        self._cells.show(headers, cells)
        self.overview.fit_columns()
        if any(each.id == self.outcome.id for each in base.outcomes):
            self.overview.select(position(base.outcomes, self.outcome.id))
        self._problem.say(problem, "warning")

    def _change(self, gesture: object = None, **changes: Any) -> None:
        if any(getattr(self.outcome, name) != value for name, value in changes.items()):
            changed = change_outcome(self._editing.project, self.outcome.id, **changes)
            self._editing.document.edit(tr("Change the outcome"), changed, gesture)

    def _rename(self, name: str) -> None:
        self._editing.edit(tr("Rename the outcome"), rename_outcome(self._editing.project, self.outcome.id, name))

    def _combine(self, combination: str) -> None:
        if combination != (project := self._editing.project).base.combination:
            self._editing.edit(tr("Change how rules are combined"), with_base(project, combination=combination))


def _count_uses(project: Project) -> _Uses:
    """By outcome id, the rules that believe in it and the samples that have it, and why the labels cannot be read."""
    base, data = project.base, project.data
    rules = Counter(key for rule in base.rules for key, belief in rule.beliefs.items() if belief)
    try:
        targets = read_targets(base, data) if data and data.target else None
    except InputError as error:
        return rules, {}, str(error)
    if targets is None or targets.numeric:
        return rules, {}, ""
    counts = np.bincount(targets.classes + 1, minlength=len(base.outcomes) + 1)[1:].tolist()
    return rules, dict(zip((each.id for each in base.outcomes), counts, strict=True)), ""
