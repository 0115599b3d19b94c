"""Asks for a file, writes it in the background and says where it is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from brbstudio.core.language import tr
from brbstudio.core.progress import Progress
from brbstudio.gui import dialogs
from brbstudio.storage.tables import write_table

if TYPE_CHECKING:
    import polars as pl

    from brbstudio.gui.window import MainWindow


def table_kinds() -> dict[str, str]:
    return {"xlsx": tr("Excel workbook"), "csv": "CSV"}


def export_file(host: MainWindow, name: str, kinds: dict[str, str], write: Callable[[Path, Progress], object]) -> None:
    """The job is the window's, so that opening another project does not drop the file."""
    if path := dialogs.ask_save_path(host, tr("Export…"), name, kinds):
        host.jobs.start(
            host.exports,
            tr("Writing {file}", file=path.name),
            partial(write, path),
            lambda _: host.notify(tr("Exported to {file}", file=path)),
        )


def export_table(host: MainWindow, name: str, make: Callable[[Progress], pl.DataFrame]) -> None:
    export_file(host, name, table_kinds(), lambda path, progress: write_table(make(progress), path, progress))
