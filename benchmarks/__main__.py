"""Times every feature through the API, the command line and the window, at a usual size and at ten times that.

python -m benchmarks [FEATURE ...]

Each figure is from a process of its own. A command's time includes starting Python; the others' does not. The memory is
the whole process's peak.
"""

import contextlib
import json
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import peak_megabytes, private_home, run_python, stalls
from benchmarks.features import FEATURES

INTERFACES = ("api", "command", "window")


def measure(name: str, interface: str) -> dict[str, float]:
    feature, stall = FEATURES[name], 0.0
    if interface == "command":
        from brbstudio.cli.main import run

        with Path("stdout").open("w") as output, contextlib.redirect_stdout(output):
            assert run(shlex.split(feature.command)) == 0
        return {"megabytes": peak_megabytes()}
    if interface == "api":
        from brbstudio.rules.diagnosis import warm_up

        warm_up()
        task, start = feature.api(), time.perf_counter()
        task()
        seconds = time.perf_counter() - start
    else:
        from brbstudio.gui import dialogs
        from tests.driver import Studio

        dialogs.ask_save_path = lambda parent, title, name, kinds: Path(f"out.{next(iter(kinds))}").absolute()
        studio = Studio()
        task = feature.window(studio)
        studio.settle()
        start = time.perf_counter()
        with stalls() as gaps:
            task()
            studio.settle()
        seconds, stall = time.perf_counter() - start, max(gaps)
        assert studio.window.banner.property("kind") != "error", studio.window.banner.text()
        studio.close()
    return {"seconds": seconds, "megabytes": peak_megabytes(), "stall": stall}


def main() -> None:
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(*sys.argv[2:])))
        return
    private_home()
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    print("| Feature | Size | API | Command | Window | Longest stall |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or FEATURES:
        feature = FEATURES[name]
        for size in (feature.usual, 10 * feature.usual):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                feature.write_inputs(size)
                if size == feature.usual:
                    run_python("-m", "benchmarks", "--one", name, "command")  # Fills numba's cache.
                runs = [run_python("-m", "benchmarks", "--one", name, interface) for interface in INTERFACES]
            figures = [{"seconds": seconds} | json.loads(output) for seconds, output in runs]
            cells = " | ".join(f"{each['seconds']:.2f} s, {each['megabytes']:.0f} MB" for each in figures)
            print(f"| {name} | {size:,} {feature.unit} | {cells} | {1000 * figures[-1]['stall']:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
