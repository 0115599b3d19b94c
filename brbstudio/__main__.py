"""Starts the window or a command."""

import os
import sys

from brbstudio.cli.main import COMMANDS, run


def main() -> int:
    # The launcher without a console has no streams.
    sys.stdout = sys.stdout or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    sys.stderr = sys.stderr or sys.stdout
    arguments = sys.argv[1:]
    if len(arguments) > 1 or (arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-"))):
        return run(arguments)
    from brbstudio.gui.start import start

    return start(arguments[0] if arguments else None)


if __name__ == "__main__":
    sys.exit(main())
