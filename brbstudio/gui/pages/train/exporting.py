from collections.abc import Callable

import polars as pl

from brbstudio.core.language import tr
from brbstudio.gui import dialogs
from brbstudio.gui.page import Page
from brbstudio.storage.tables import write_table


def export_table(page: Page, name: str, make: Callable[[], pl.DataFrame]) -> None:
    if path := dialogs.ask_save_path(page, tr("Export…"), name, {"xlsx": "Excel", "csv": "CSV"}):
        page.jobs.start(
            page,
            tr("Writing {file}", file=path.name),
            lambda progress: write_table(make(), path, progress),
            lambda _: page.host.notify(tr("Saved {file}", file=path.name)),
        )
