"""A project's data as a rule base reads them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from brbstudio.core.errors import InputError, naming
from brbstudio.core.language import listed, tr
from brbstudio.project.dataset import Dataset
from brbstudio.rules.base import RuleBase
from brbstudio.rules.formulas import look_back_of
from brbstudio.rules.input_columns import InputColumns, sample_at
from brbstudio.rules.past import Past
from brbstudio.rules.readings import derive, find_columns, inputs_of, with_symptoms
from brbstudio.rules.wording import code_text
from brbstudio.tabular.equipment import equipment_key
from brbstudio.tabular.error_codes import count_marked
from brbstudio.workflows.data.timelines import timeline_of


@dataclass(frozen=True, eq=False)
class Samples:
    data: Dataset
    columns: dict[str, str]
    """Input name to the column that holds it."""
    inputs: dict[str, np.ndarray]
    """By input name, and then the other columns that have a range of healthy readings."""
    readings: np.ndarray
    """Rows × attributes, encoded for the kernel."""
    conversions: tuple[str, ...] = ()
    """A notice for each column that was in another unit."""

    def inputs_at(self, row: int) -> dict[str, float]:
        return sample_at(self.inputs, row)

    def notices(self, most: int = 20) -> list[str]:
        """The error codes, and the cells that could not be read, each with its row and column."""
        cells = [
            (name, np.flatnonzero(np.isinf(values))) for name, values in self.inputs.items() if name in self.columns
        ]
        first = sorted((int(row), name) for name, rows in cells for row in rows[:most])
        lines = [self._notice(row, self.columns[name]) for row, name in first[:most]]
        if more := sum(len(rows) for _, rows in cells) - len(lines):
            lines.append(tr("{count:,} more cells could not be read.", count=more))
        codes = code_notices(self.data, {self.columns.get(name, name): x for name, x in self.inputs.items()})
        timeline = self.inputs.timeline if isinstance(self.inputs, InputColumns) else None
        history = [f"{self.data.name}: {each}" for each in timeline.notices] if timeline else []
        return [*self.conversions, *history, *codes, *self._censored_notices(), *lines]

    def _censored_notices(self) -> list[str]:
        read = ((self.columns[name], values) for name, values in self.inputs.items() if name in self.columns)
        counts = {column: int(np.isfinite(values[self.data.censored(column)]).sum()) for column, values in read}
        if isinstance(self.inputs, InputColumns):  # It knows which columns hold the names of grades.
            counts = {
                self.columns[name]: len(rows) for name, rows in self.inputs.censored.items() if name in self.columns
            }
        places = [
            tr("“{column}” ({count:,}×)", column=column, count=count) for column, count in counts.items() if count
        ]
        message = tr(
            "{file}: laboratory notation in {columns}. <x counts as half of x, >x as x, and ND as 0.",
            file=self.data.name,
            columns=listed(places, 12),
        )
        return [message] if places else []

    def _notice(self, row: int, column: str) -> str:
        return tr(
            "{file}: {place}, column “{column}”: “{text}” is not a valid reading, and counts as missing.",
            file=self.data.name,
            place=row_place(self.data, row),
            column=column,
            text=self.data.text(column)[row][:40],
        )


def code_notices(data: Dataset, columns: Mapping[str, np.ndarray]) -> list[str]:
    """A line for each error code in what `Dataset.read` gave, with its columns and counts."""
    places: dict[float, list[str]] = {}
    for column, values in columns.items():
        for code, count in count_marked(values).items():
            places.setdefault(code, []).append(tr("“{column}” ({count:,}×)", column=column, count=count))
    return [
        tr(
            "{file}: the error code {code} counts as missing in {columns}. "
            "If it is a real reading, say so on the Data page or with --real-value.",
            file=data.name,
            code=code_text(code),
            columns=listed(names, 12),
        )
        for code, names in places.items()
    ]


def row_place(data: Dataset, row: int) -> str:
    """A sample's number as the results count it, and its line as the file does."""
    if (line := data.rows.frame["line"][row]) is None or data.signals:
        return tr("row {row}", row=row + 1)
    source = data.text(data.source)[row] if data.source and data.source in data.columns else None
    if data.origin and data.origin.used.layout == "columns":
        return tr("row {row} (column {line} of {source})", row=row + 1, line=line, source=source or data.name)
    if source:
        return tr("row {row} (line {line} of {source})", row=row + 1, line=line, source=source)
    return tr("row {row} (line {line} of the file)", row=row + 1, line=line)


def input_columns(base: RuleBase, data: Dataset) -> dict[str, str]:
    """By input name. Raises `InputError` if a column is absent, ambiguous or in another unit."""
    with naming(data.name):
        return data.match(inputs_of(base)).complete()


def read_samples(base: RuleBase, data: Dataset) -> Samples:
    """Raises `InputError` as `input_columns` does. Parsed columns are cached."""
    samples = underived(base, data)
    return replace(samples, readings=derive(base, samples.inputs))


def reading_notices(base: RuleBase, data: Dataset) -> list[str]:
    """Those of `read_samples`, without computing any formula."""
    return underived(base, data).notices()


def underived(base: RuleBase, data: Dataset, timed: bool = True) -> Samples:
    """Without `readings`. Unless they are `timed`, the inputs have no timeline."""
    columns, inputs = read_columns(base, data, timed)
    found = find_columns(base, data.match).items()
    converted = (
        f"{data.name}: {each.notice(name)}" for wanted, name in found if (each := data.conversion(name, wanted))
    )
    return Samples(data, columns, inputs, np.empty(0), tuple(converted))


def read_columns(base: RuleBase, data: Dataset, timed: bool = True) -> tuple[dict[str, str], InputColumns]:
    """The `columns` and `inputs` of `Samples`."""
    with naming(data.name):
        found = find_columns(base, data.match)
    columns = {wanted.name: column for wanted, column in found.items() if wanted.symptom or not wanted.optional}
    read = {wanted.name: data.read(column, wanted) for wanted, column in found.items()}
    censored = {wanted.name: data.censored(column) for wanted, column in found.items() if not wanted.grades}
    read = with_symptoms(base, read, len(data))
    return columns, in_time(base, data, read, censored) if timed else InputColumns(read, censored)


def in_time(
    base: RuleBase, data: Dataset, read: Mapping[str, np.ndarray], censored: Mapping[str, np.ndarray]
) -> InputColumns:
    """Columns of `data`, with its order in time if the rules look back."""
    reach = look_back_of(base.attributes)
    return InputColumns(read, censored, timeline_of(data) if reach else None, reach)


def latest_samples(base: RuleBase, data: Dataset, spare: int = 1) -> Callable[[str], Past]:
    """By a machine's name, the samples that its next one needs, and a few `spare`. Raises as `read_samples` does."""
    reach = look_back_of(base.attributes)
    reach = replace(reach, count=reach.count + spare)
    columns, timeline = read_columns(base, data)[1], timeline_of(data)
    lasts = np.flatnonzero((np.diff(timeline.firsts, append=-1) != 0) & ~np.isnan(timeline.times))
    names = data.text(data.equipment).gather(timeline.order[timeline.starts[lasts]]) if data.equipment else None
    keys = [""] * len(lasts) if names is None else [equipment_key(name or "") or None for name in names]
    ends = dict(zip(keys, lasts.tolist(), strict=True))

    def of_machine(name: str) -> Past:
        if (end := ends.get(equipment_key(name))) is None:
            return Past()
        return Past.of_rows(timeline, columns, reach.ending_at(timeline, columns, end, timeline.firsts[end]))

    return of_machine


def past_before_next(base: RuleBase, data: Dataset | None, equipment: str) -> Past:
    """A machine's latest samples, for one that is taken now. Where time is a plain number, that is a usual step later.

    It is empty if the data do not show this machine's history.
    """
    if data is None or not look_back_of(base.attributes):
        return Past()
    try:
        past = latest_samples(base, data)(equipment)
    except InputError:
        return Past()
    if past.dated:
        return past.at(datetime.now())
    times = np.unique(past.times)
    return past.at(times[-1] + np.median(np.diff(times))) if len(times) > 1 else Past()
