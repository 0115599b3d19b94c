import json
import sys
import threading
from dataclasses import replace

import pytest

from brbstudio.gui import recovery
from brbstudio.gui.exporting import export_file
from brbstudio.gui.running import CrashReporter
from brbstudio.project.project import Project
from brbstudio.render.theme import theme
from brbstudio.storage.archive import load_project, save_project
from tests.driver import Studio
from tests.examples import reference_document


def drop_a_rule(studio, gesture=None):
    base = studio.project.base
    studio.document.edit("Delete", replace(studio.project, base=replace(base, rules=base.rules[1:])), gesture)
    studio.settle()


@pytest.fixture
def saved(studio, answers, tmp_path):
    studio.open("sample:gyro")
    answers.append(path := tmp_path / "陀螺 1.brb")
    studio.press("Ctrl+S")
    return path


def test_a_saved_project_opens_from_the_recent_files(studio, saved):
    project = studio.project
    studio.open(Project())
    studio.go("home")
    studio.click(saved.name)
    assert (studio.project, studio.document.path) == (project, saved)


def test_a_gesture_is_one_undo_step_and_undo_makes_the_project_clean(studio, saved):
    before, gesture = studio.project, object()
    for _ in range(3):
        drop_a_rule(studio, gesture)
    assert studio.window.isWindowModified()
    studio.press("Ctrl+Z")
    assert (studio.project is before, studio.window.isWindowModified()) == (True, False)
    studio.press("Ctrl+Y")
    assert len(studio.project.base.rules) == 24


@pytest.mark.parametrize(
    ("answer", "stays", "rules"), [("cancel", True, 27), ("discard", False, 27), ("save", False, 26)]
)
def test_closing_asks_about_unsaved_changes(studio, answers, saved, answer, stays, rules):
    drop_a_rule(studio)
    answers.append(answer)
    studio.window.close()
    studio.settle()
    assert (studio.window.isVisible(), len(load_project(saved).base.rules)) == (stays, rules)


def test_a_failed_save_keeps_the_window_and_the_work(studio, answers, tmp_path):
    studio.open("sample:gyro")
    drop_a_rule(studio)
    answers += ["save", tmp_path / "absent" / "a.brb"]
    studio.window.close()
    studio.settle()
    assert studio.window.isVisible() and studio.document.modified
    assert "was not saved" in studio.window.banner.text()


def test_a_project_that_changed_on_disk_is_not_overwritten_unasked(studio, answers, saved):
    save_project(Project(), saved)
    drop_a_rule(studio)
    answers += ["copy", saved.with_name("mine.brb")]
    studio.press("Ctrl+S")
    assert "changed by another program" in answers.questions[-2]
    assert (load_project(saved), load_project(saved.with_name("mine.brb"))) == (Project(), studio.project)


def test_a_damaged_file_is_named_and_changes_nothing(studio, saved, tmp_path):
    before, broken = studio.project, tmp_path / "broken.brb"
    broken.write_bytes(content := saved.read_bytes()[:900])
    studio.drop(broken)
    assert "broken.brb" in studio.window.banner.text() and "damaged" in studio.window.banner.text()
    assert (studio.project is before, broken.read_bytes()) == (True, content)


@pytest.mark.parametrize(
    ("change", "opens"), [({"then": {"D1": 0.9, "D2": 0.9}}, True), ({"if": {"angle": "huge"}}, False)]
)
def test_a_faulty_rule_base_opens_only_if_nothing_of_it_is_lost(studio, tmp_path, change, opens):
    document = reference_document("motor")
    document["rules"][4] |= change
    (tmp_path / "m.json").write_text(json.dumps(document))
    studio.drop(tmp_path / "m.json")
    assert bool(studio.project.base.rules) == opens
    assert "Rule 5" in studio.window.banner.text()


def test_work_is_recovered_after_a_crash(studio, saved):
    crashed = Studio()
    crashed.open(saved)
    crashed.window.files.autosave.timer.setInterval(0)
    drop_a_rule(crashed)
    assert recovery.leftovers() == [], "a window that still runs has left nothing behind"
    crashed.window.files.autosave.close = crashed.window.files.autosave._lock.unlock
    crashed.close()

    studio.go("home")
    studio.click("Recover")
    assert (len(studio.project.base.rules), studio.document.path, studio.document.modified) == (26, saved, True)
    studio.window.files.save()
    studio.settle()
    assert len(load_project(saved).base.rules) == 26
    assert "unexpectedly" not in studio.text(studio.go("home"))


def test_language_and_theme_change_without_losing_work(studio):
    studio.open("sample:gyro")
    drop_a_rule(studio)
    studio.go("home")
    studio.click("简体中文")
    studio.click("浅色或深色")
    assert "诊断为" in studio.text(studio.go("diagnose"))
    assert (theme().name, studio.document.undo_stack.count()) == ("dark", 1)


def test_long_work_shows_progress_and_can_be_stopped(studio):
    def endless(progress):
        while not threading.Event().wait(0.005):
            progress.report(0.5)

    job = studio.window.jobs.start(studio.window, "Counting", endless, pytest.fail)
    studio.until(lambda: "Counting" in studio.text())
    studio.click("Stop")
    assert not job.running


def test_an_unexpected_exception_is_logged_and_the_work_can_be_saved(studio, saved, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    CrashReporter(studio.window)
    drop_a_rule(studio)
    studio.window.jobs.start(studio.window, "", lambda _: 1 / 0)
    studio.settle()
    assert "ZeroDivisionError" in studio.window.banner.text()
    assert "Traceback" in (recovery.home_folder() / "brbstudio.log").read_text("utf-8")
    studio.click("Save", studio.window.banner)
    assert len(load_project(saved).base.rules) == 26


def test_quitting_during_an_export_asks_first(studio, answers, tmp_path):
    release = threading.Event()
    answers.extend([tmp_path / "a.csv", "cancel"])
    export_file(studio.window, "a", {"csv": "CSV"}, lambda path, _: release.wait(60) and path.write_text("done"))
    studio.window.close()
    release.set()
    studio.settle()
    assert "still being exported" in answers.questions[-1]
    assert studio.window.isVisible() and (tmp_path / "a.csv").read_text() == "done"
