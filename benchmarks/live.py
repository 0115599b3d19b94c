"""What live diagnosis costs, and what a kill loses. Needs mosquitto and Linux.

python -m benchmarks.live speed [SECONDS]     1,000 units at one sample a second, from the broker to a printed line
python -m benchmarks.live day [INTERVAL]      memory over a simulated day of 1,000 units, at one sample in 60 s
python -m benchmarks.live growth [UNITS]      the cost of a sample whose rules look back a month
python -m benchmarks.live kills [COUNT]
"""

import json
import logging
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from brbstudio.project.project import Project
from brbstudio.sources.broker import Broker
from brbstudio.sources.settings import Mqtt
from brbstudio.storage.models import read_model
from tests.live.plant import READINGS, RULES, START, Plant
from tests.live.processes import kill_again_and_again, write_rules
from tests.sources.servers import free_port, mosquitto

UNITS = 1_000
GROWTH = {"name": "growth", "formula": "slope(oil, 10)", "grades": ["steady", "rising"], "thresholds": [1e9]}
LOOKING_BACK = RULES | {"attributes": [*RULES["attributes"], GROWTH]}


def readings(unit: int, second: int, period: int) -> dict[str, float]:
    """Each unit overheats for ten samples in each period."""
    usual = READINGS["H" if (second + 7 * unit) % period < 10 else "."]
    return usual | {"flow": 20 + math.sin(second + unit)}


def publish(port: int, sent: np.ndarray) -> None:
    broker, start = Broker(Mqtt("127.0.0.1", port, "plant")), time.monotonic()
    broker.connect()
    for tick in range(len(sent)):
        broker.exchange(max(0, start + tick / UNITS - time.monotonic()))
        second, unit = divmod(tick, UNITS)
        sent[tick] = time.monotonic()
        broker.publish(f"plant/P{unit}/readings", json.dumps(readings(unit, second, 600)).encode())
    while True:
        broker.exchange(0.1)


def processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def speed(folder: Path, seconds: int = 30) -> None:
    for title, rules in (("plain rules", RULES), ("with slope(oil, 10)", LOOKING_BACK)):
        port, sent = free_port(), np.frombuffer(multiprocessing.RawArray("d", seconds * UNITS))
        source, results = f"mqtt://127.0.0.1:{port}/plant/+/readings", f"mqtt://127.0.0.1:{port}/results/+"
        options = "--journal", folder / f"{port}.db", "--publish", results
        command = [sys.executable, "-m", "brbstudio", "watch", write_rules(folder, rules), source, *options]
        with (
            mosquitto(folder, port),
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run,
        ):
            assert run.stdout and run.stdout.readline()
            (sender := multiprocessing.Process(target=publish, args=[port, sent], daemon=True)).start()
            start, busy = time.monotonic(), processor_seconds(run.pid)
            printed = [time.monotonic() for _ in zip(sent, run.stdout, strict=False)]
            share = (processor_seconds(run.pid) - busy) / (time.monotonic() - start)
            run.terminate()
            sender.terminate()
        print(f"{title}: {share:.0%} of a core, 99% within {1000 * np.quantile(printed - sent, 0.99):.0f} ms")


def day(folder: Path, interval: int = 60) -> None:
    with Plant(folder / "alarms.db", LOOKING_BACK) as plant:
        for count, second in enumerate(range(interval, 86_401, interval)):
            units = {f"P{unit}": readings(unit, count, 600) for unit in range(UNITS)}
            plant.step(units, seconds=interval).batch.table()
            plant.events.clear()
            if second % 10_800 < interval:
                size = (folder / "alarms.db").stat().st_size / 2**20
                print(f"hour {second // 3_600}: {resident_megabytes():.1f} MB, journal {size:.1f} MB", flush=True)


def growth(folder: Path, units: int = 200) -> None:
    """The transformer template has three `growth` calls. Each unit first gets 1,100 hourly samples."""
    gases = {"H2": 20.0, "CH4": 5.0, "C2H6": 5.0, "C2H4": 5.0, "C2H2": 0.1}
    with Plant(folder / "alarms.db", Project(read_model("sample:transformer").project.base)) as plant:
        samples = dict.fromkeys(map(str, range(units)), gases)
        for hour in range(1_100):
            plant.step(samples, at=START + 3_600 * hour)
        start = time.process_time()
        for second in range(100):
            plant.step(samples, at=START + 3_600 * 1_100 + second)
        print(f"{(time.process_time() - start) * 10 / units:.2f} ms a sample")


def kills(folder: Path, count: int = 100) -> None:
    logging.getLogger("paho").setLevel(logging.CRITICAL)  # The sender logs each of its disconnections.
    print(kill_again_and_again(folder, count))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {"speed": speed, "day": day, "growth": growth, "kills": kills}
        jobs[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
