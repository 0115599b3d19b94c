"""Starts writers, kills each at a random moment, and checks what it left. A writer reports each finished write."""

import itertools
import multiprocessing
import random
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from brbstudio.gui import recovery
from brbstudio.storage.archive import load_project, save_project
from brbstudio.storage.models import read_model
from brbstudio.storage.recordings import Recorder
from brbstudio.storage.tables import read_table

CHANNELS = ("a", "b", "c")


def numbered_projects():
    project = read_model("sample:gyro").project
    return (replace(project, base=replace(project.base, name=str(number))) for number in itertools.count())


def save(path, pipe):
    for project in numbered_projects():
        save_project(project, path)
        pipe.send(int(project.base.name))


def autosave(path, pipe):
    from PySide6.QtCore import QCoreApplication

    from brbstudio.gui.document import Document
    from brbstudio.gui.jobs import Jobs

    application = QCoreApplication([])
    jobs = Jobs(application)
    document = Document(jobs, application)
    document.analyse = lambda: None
    writer = recovery.Autosave(document, jobs)
    for project in numbered_projects():
        document.edit("", project)
        writer.write()
        while jobs.running:
            application.processEvents()
            time.sleep(0.0002)
        pipe.send(int(project.base.name))


def record(path, pipe):
    recorder = Recorder(path, overwrite=True)
    for number in itertools.count():
        recorder.write(CHANNELS, np.array([1.7e9 + number]), np.full((1, 3), number + 0.25))
        pipe.send(number)


def check(writer, path, finished):
    if writer is record:
        data = read_table(path).data
        assert len(data) > finished
        assert all(data.read(name).tolist() == [row + 0.25 for row in range(len(data))] for name in CHANNELS)
        return
    if writer is autosave:
        (leftover,) = recovery.leftovers()
        path = leftover.file
    project = load_project(path)
    assert int(project.base.name) in (finished, finished + 1)
    assert (len(project.data), len(project.base.rules)) == (600, 27)
    if writer is autosave:
        recovery.discard(path)


def main(folder):
    processes, chance = multiprocessing.get_context("forkserver"), random.Random(0)
    processes.set_forkserver_preload(["tests.storage.killing", "brbstudio.storage.archive"])
    for count, writer in zip(range(1, 201), itertools.cycle([save, autosave, record])):  # noqa: B007
        path = folder / ("run.csv" if writer is record else "项目.brb")
        reports, pipe = processes.Pipe(duplex=False)
        process = processes.Process(target=writer, args=(path, pipe))
        process.start()
        pipe.close()
        finished = reports.recv()
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        process.join()
        try:
            while True:
                finished = reports.recv()
        except EOFError:
            check(writer, path, finished)
    print(count, "kills survived")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
