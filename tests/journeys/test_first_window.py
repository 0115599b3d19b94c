"""The welcome page, the file dialog and the trace, on a laptop's screen."""

import re
import sys
from itertools import combinations

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea

from brbstudio.gui.dialogs import ask_open_paths, ask_save_path
from brbstudio.gui.settings import remember_file
from brbstudio.gui.window import MainWindow
from tests.driver import PAGES, wait


def speak(studio, language):
    studio.window.set_appearance(language=language)
    studio.settle()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.usefixtures("fonts")
def test_the_welcome_page_fits_a_laptop_without_scrolling(studio, tmp_path, language):
    for number in range(8):
        remember_file(tmp_path / f"{number}.brb")
    speak(studio, language)
    studio.window.resize(1366, 700)
    wait(50)
    area = studio.page.findChild(QScrollArea)
    assert (area.verticalScrollBar().maximum(), area.horizontalScrollBar().maximum()) == (0, 0)


def test_each_job_leads_to_its_page(studio, answers):
    for job, answer, page in (
        ("Learn from work orders", None, "reports"),
        ("Diagnose vibration", "", "data"),
        ("Follow a fleet", "write", "attributes"),
        ("Follow a fleet", "transformer", "fleet"),
        ("Watch live alarms", None, "live"),
    ):
        studio.go("home")
        answers.extend([] if answer is None else [answer])
        studio.click(job)
        assert studio.window.page_key == page
    assert studio.document.title == "Transformer gases"


@pytest.mark.skipif(sys.platform == "win32", reason="needs the small screen of the offscreen platform")
def test_the_first_window_stays_within_a_small_screen(studio):
    window = MainWindow()
    assert window.screen().availableSize().width() < 1366
    assert window.isMaximized() and window.size().boundedTo(window.screen().availableSize()) == window.size()
    window.finish()
    window.deleteLater()


def test_no_page_enlarges_the_window_on_a_laptop_at_150_percent(studio):
    studio.open("sample:pcvd")
    studio.window.resize(911, 440)
    for key in PAGES:
        studio.go(key)
        assert studio.window.size().toTuple() == (911, 440)
    rail = studio.window.side_bar
    assert all(rail.rect().contains(each.geometry()) and each.height() >= 24 for each in rail.buttons.values())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows shows its own file dialog")
def test_the_file_dialog_is_all_chinese_and_gives_the_chosen_file(studio, tmp_path):
    def answer():
        dialog = studio.application.activeModalWidget()
        widgets = [*dialog.findChildren(QLabel), *dialog.findChildren(QAbstractButton)]
        texts.extend(text for each in widgets for text in (each.text(), each.toolTip()))
        dialog.selectFile(str(tmp_path / "a.csv"))
        dialog.accept()

    texts = []
    speak(studio, "zh")
    QTimer.singleShot(0, answer)
    assert ask_save_path(studio.window, "保存", "b", {"csv": "表格"}) == tmp_path / "a.csv"
    (tmp_path / "a.csv").touch()
    QTimer.singleShot(0, answer)
    assert ask_open_paths(studio.window, "打开", "表格", ["csv"]) == [tmp_path / "a.csv"]
    assert "文件类型：" in texts and not re.findall("[a-z]{2,}", " ".join(texts))


def test_the_trace_grows_to_fill_its_panel(studio):
    canvas = studio.open("sample:gyro", "diagnose").trace.canvas
    assert 0.9 * canvas.height() < canvas.picture.height <= canvas.height()


def test_readings_use_the_space_under_a_lone_rule_and_stay_there_during_a_what_if(studio):
    trace = studio.open("sample:bearing", "diagnose").trace
    places = {card.index: card.area.top() for card in trace.canvas.picture.readings}
    assert len(trace.canvas.picture.aside) >= 3
    for index, text in ((0, "11.7"), (next(iter(trace.canvas.picture.aside)), "30")):
        studio.type(trace.canvas.fields[index], text)
        picture = trace.canvas.picture
        assert {card.index: card.area.top() for card in picture.readings} == places
        cards = [*picture.readings, *picture.rules, picture.result]
        assert not any(one.area.intersects(other.area) for one, other in combinations(cards, 2))
