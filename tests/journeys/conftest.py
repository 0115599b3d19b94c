import gc
import threading

import pytest

from brbstudio.gui import dialogs
from tests.driver import Studio


class Answers(list):
    """What the user will answer, in order: a key for a question, and a path (or several) for a file dialog."""

    def __init__(self):
        super().__init__()
        self.questions = []

    def next(self, parent, text, *arguments, **options):
        self.questions.append(text)
        assert self, f"unexpected dialog: {text}"
        return self.pop(0)

    def next_paths(self, *arguments, **options):
        paths = self.next(*arguments)
        return paths if isinstance(paths, list) else [paths]


@pytest.fixture
def answers(monkeypatch):
    queue = Answers()
    monkeypatch.setattr(dialogs, "choose", queue.next)
    monkeypatch.setattr(dialogs, "ask_save_path", queue.next)
    monkeypatch.setattr(dialogs, "ask_open_paths", queue.next_paths)
    monkeypatch.setattr(dialogs, "ask_folder", queue.next)
    return queue


@pytest.fixture
def studio(qtbot, answers):
    """The window. A test fails on an exception in any slot or job, and on a thread that it leaves behind."""
    threads = set(threading.enumerate())
    driver = Studio()
    yield driver
    driver.close()
    gc.collect(1)
    gc.enable()
    leaked = [each for each in set(threading.enumerate()) - threads if not each.name.startswith(("tqdm", "polars"))]
    assert leaked == []
