import argparse
from pathlib import Path

from brbstudio.cli import common
from brbstudio.core.language import tr


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    common.add_data(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=tr("write to this .csv or .xlsx file"))
    parser.add_argument("--with-data", action="store_true", help=tr("add the table's own columns to the results"))


def run(arguments: argparse.Namespace) -> int:
    from brbstudio.workflows.diagnose import analyse, results_table, results_with_data

    common.refuse_overwriting(arguments.output, arguments.model, arguments.data)
    project, data = common.open_model_and_data(arguments)
    with common.progress_bar() as progress:
        analysis = analyse(project.base, data, progress)
    common.notify(analysis.samples.notices())
    results = results_table(analysis)
    common.write_frame(results_with_data(analysis, results) if arguments.with_data else results, arguments.output)
    return 0
