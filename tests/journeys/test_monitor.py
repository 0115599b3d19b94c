from dataclasses import replace

import numpy as np
import polars as pl
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLineEdit

from brbstudio.gui.destinations import ToData
from brbstudio.gui.pages.monitor.scene import ALONE, HEALTHY
from brbstudio.monitor.simulator import BELT, Belt
from brbstudio.project.dataset import Dataset
from brbstudio.project.monitor_edits import with_recording
from brbstudio.project.project import Project
from brbstudio.sources.settings import Modbus
from brbstudio.storage.archive import entries, load_project, save_project
from brbstudio.storage.models import read_model
from brbstudio.storage.tables import read_table
from tests.sources.servers import free_port, modbus_server, mosquitto

SAMPLE = "sample:belt-weigher"
LEFT = Qt.MouseButton.LeftButton


def findings(page):
    return {tile.name: tile.finding for tile in page.watch.tiles.tiles if tile.finding != "Healthy"}


def drag(studio, widget, start, end):
    QTest.mousePress(widget, LEFT, pos=start)
    QTest.mouseMove(widget, end)
    QTest.mouseRelease(widget, LEFT, pos=end)
    studio.settle()


def fill(studio, verb, **texts):
    dialog = next(each for each in studio.window.findChildren(QDialog) if each.isVisible())
    fields = {field.accessibleName(): field for field in dialog.findChildren(QLineEdit)}
    for name, text in texts.items():
        studio.type(fields[name], text, enter=False)
    studio.click(verb, dialog)
    return dialog


def test_the_sample_opens_on_a_fault_which_one_click_explains(studio):
    page = studio.open(SAMPLE)
    assert findings(page) == {"U3": "Loose frame"}
    assert page.watch.clusters.tones.tolist() == [HEALTHY] * 2 + [ALONE] + [HEALTHY] * 5
    assert not studio.document.modified
    studio.click("Explain")
    assert studio.window.page_key == "diagnose"
    assert "loose frame" in studio.text() and "Alarm on U3" in studio.text()


def test_the_first_alarm_is_selected_while_ctrl_is_still_down(studio):
    QTest.keyPress(studio.window.windowHandle(), Qt.Key.Key_Control, Qt.KeyboardModifier.ControlModifier)
    selected = studio.open(SAMPLE).watch.log.table.selected_rows()
    QTest.keyRelease(studio.window.windowHandle(), Qt.Key.Key_Control)
    assert selected == [0]


def test_a_new_alarm_leaves_the_list_where_the_user_scrolled_it(studio):
    log = studio.open(SAMPLE).watch.log
    bar = log.table.verticalScrollBar()
    bar.setValue(place := bar.maximum())
    log._list((*log.alarms, log.alarms[-1]))
    studio.settle()
    assert log.table.selected_rows() == [0] and bar.value() == place > 0


def test_the_project_s_own_data_can_be_watched(studio):
    level = 100 + np.random.default_rng(0).normal(0, 0.1, (600, 4))
    frame = pl.DataFrame(level * [1, 1, 0.5, 1], schema=["A", "B", "C", "D"])
    page = studio.open(Project(data=Dataset.of("cells.csv", frame)), "monitor")
    studio.click("Use the project's data")
    assert list(findings(page)) == ["C"]


def test_an_analysis_may_end_after_its_recording_was_undone_on_another_page(studio):
    studio.open(Project(), "data")
    page = studio.go("monitor")
    recording = read_model(SAMPLE).project.monitoring.recordings[-1]
    studio.document.edit("Open", with_recording(studio.project, recording))
    studio.window.go(ToData())
    studio.document.undo_stack.undo()
    studio.settle()
    studio.go("monitor")
    assert page.feed is None and "Watch sensors that should agree" in studio.text()


def test_playing_seeking_acknowledging_and_exporting(studio, answers, tmp_path):
    page = studio.open(SAMPLE)
    studio.click_cell(page.watch.log.table, 1)
    assert findings(page) == {"U6": "Sensor wear"}
    studio.click("Acknowledge")
    answers.append(tmp_path / "alarms.csv")
    studio.click("Export…")
    exported = pl.read_csv(tmp_path / "alarms.csv")
    assert exported.drop_nulls("Acknowledged").select("Channel", "Finding").rows() == [("U6", "Sensor wear")]
    studio.pick(page.watch.transport.speed, "1000×")
    studio.click("Play")
    studio.until(lambda: not page.watch.transport.playing)
    assert page.scene.cursor == 3000 and findings(page) == {}


def test_dragging_eps_judges_anew_and_is_one_undo_step(studio):
    page = studio.open(SAMPLE)
    view = page.watch.clusters
    drag(studio, view, *(QPoint(int(view.x_of(eps)), 60) for eps in (0.02, 0.2)))
    assert 0.18 < studio.project.monitoring.detection.eps < 0.22 and findings(page) == {}
    studio.press("Ctrl+Z")
    assert findings(page) == {"U3": "Loose frame"}
    studio.click("Settings…")
    dialog = fill(studio, "Apply", Eps="wide")
    assert "“wide” is not a number" in studio.text(dialog)
    fill(studio, "Apply", Eps="")
    assert studio.project.monitoring.detection.eps is None and page.scene.analysis.calibration.widest_eps


def test_labelling_another_kind_of_sensor_and_training_on_it(studio, answers, tmp_path):
    random = np.random.default_rng(0)
    readings = 60 + 5 * np.sin(np.arange(600) / 30)[:, None] + random.normal(0, 0.1, (600, 4))
    readings[300:, 2] += 6
    pl.DataFrame(readings, schema=["T1", "T2", "T3", "T4"], orient="row").write_csv(tmp_path / "oven.csv")
    page = studio.go("monitor")
    answers.append(tmp_path / "oven.csv")
    studio.click("Open a recording…")
    studio.click("Import")
    assert findings(page) == {"T3": "Disagrees"} and not studio.button("Explain").isEnabled()
    curves = page.watch.curves
    for rows, fault in (((10, 290), "Normal"), ((310, 590), "过热")):
        drag(
            studio,
            curves.viewport(),
            *(curves.mapFromScene(curves.getViewBox().mapViewToScene(QPointF(row, 60))) for row in rows),
        )
        studio.type(page.watch.labeller.fault.lineEdit(), fault, enter=False)
        studio.click("Add label")
    assert [(each.channel, each.fault) for each in studio.project.monitoring.recordings[0].stretches] == [
        ("T1", "normal"),
        ("T3", "过热"),
    ]
    page.tabs.setCurrentIndex(2)
    studio.click("Train on the labels")
    assert "untested" in studio.text() and len(page.network.plots[0].lines[0].getData()[1])
    studio.click("Use this network")
    page.tabs.setCurrentIndex(0)
    assert findings(page) == {"T3": "过热"}
    save_project(studio.project, tmp_path / "oven.brb")
    assert load_project(tmp_path / "oven.brb").monitoring == studio.project.monitoring


def test_the_simulator_shows_a_fault_that_is_switched_on_and_is_recorded(studio, answers, tmp_path):
    page = studio.open(SAMPLE)
    page.simulate()
    studio.until(lambda: page.watch.simulator.isVisible())
    answers.append(tmp_path / "run.csv")
    studio.click("Record…")
    bar = page.watch.simulator
    studio.pick(bar.speed, "20×")
    studio.pick(bar.unit, "U5")
    studio.pick(bar.fault, "Stuck frame")
    studio.until(lambda: findings(page) == {"U5": "Stuck frame"} and page.watch.journal.alarms)
    for tab in (1, 2, 3, 0):
        page.tabs.setCurrentIndex(tab)
    studio.click("Repair all")
    studio.until(lambda: not any(each.is_open for each in page.watch.journal.alarms))
    studio.click("Stop")
    assert set(findings(page).values()) == {"Stopped"}
    studio.click("Open the recording")
    studio.click("Import")
    assert not page.scene.live and page.watch.log.alarms[0].channel == 4


def test_modbus_connects_only_when_asked_and_shows_a_lost_connection(studio):
    port, project = free_port(), read_model(SAMPLE).project
    saved = Modbus("127.0.0.1", port, count=3, type="uint16", rate=200, channels=("A", "B", "C"))
    with modbus_server(port, [100, 100, 50]) as requests:
        page = studio.open(
            replace(project, monitoring=replace(project.monitoring, recordings=(), modbus=saved)), "monitor"
        )
        studio.click("Modbus…")
        assert requests == []
        fill(studio, "Connect")
        studio.until(lambda: findings(page) == {"A": "Undecidable", "B": "Undecidable", "C": "Disagrees"})
    studio.until(lambda: "Connection lost" in page.state.text())
    assert set(findings(page).values()) == {"Connection lost"}
    assert "will stop" in page.unfinished_work()


def test_a_live_error_code_is_overruled_in_the_settings(studio):
    port, project = free_port(), Project()
    saved = Modbus("127.0.0.1", port, count=3, type="uint16", rate=200, channels=("A", "B", "C"))
    with modbus_server(port, [100, 100, 65535]):
        page = studio.open(replace(project, monitoring=replace(project.monitoring, modbus=saved)), "monitor")
        studio.click("Modbus…")
        fill(studio, "Connect")
        studio.until(lambda: findings(page).get("C") == "No reading" and "65535" in page.notice.text())
        studio.click("Settings…")
        fill(studio, "Apply", **{"Real readings": "65535"})
        studio.until(lambda: findings(page).get("C") == "Disagrees" and not page.notice.text())
        studio.click("Settings…")
        fill(studio, "Apply", **{"Error codes": "100"})
        studio.until(lambda: findings(page).get("A") == "No reading" and "code 100 " in page.notice.text())
    assert page.project.monitoring.detection.real_values == (65535,)


def test_a_stretch_between_two_pauses_that_is_shorter_than_the_travel_is_shown_as_undecidable(studio, tmp_path):
    belt, lengths = Belt(0), [200, 20, 45, 200]
    readings = np.concatenate([belt.read(rows + 600)[:rows] for rows in lengths])
    seconds = np.arange(465) / 10 + np.repeat(np.arange(4), lengths) * 60
    columns = {"time": seconds} | dict(zip(BELT.channels, readings.T, strict=True))
    pl.DataFrame(columns).write_csv(tmp_path / "paused.csv")
    page = studio.open(replace(read_model(SAMPLE).project, data=read_table(tmp_path / "paused.csv").data), "monitor")
    page.open_data()
    studio.until(lambda: page.scene and page.scene.analysis and page.scene.end == 465)
    for row, expected in ((210, {"Undecidable"}), (260, set()), (400, set())):
        page.watch.transport.seek(row)
        studio.settle()
        assert set(findings(page).values()) == expected and not page.grab().isNull()


def test_the_mqtt_password_is_saved_nowhere(studio, tmp_path):
    page, port = studio.go("monitor"), free_port()
    with mosquitto(tmp_path, port):
        studio.click("MQTT…")
        fill(
            studio, "Connect", Host="127.0.0.1", Port=str(port), Topic="belt", Password="s3cret", **{"User name": "li"}
        )
        studio.until(lambda: page.feed and page.feed.run.link in ("live", "silent"))
        studio.click("Stop")
    assert studio.project.monitoring.mqtt.user == "li"
    assert b"s3cret" not in b"".join(entries(studio.project).values())


def test_the_comparison(studio):
    page = studio.go("monitor")
    page.tabs.setCurrentIndex(3)
    studio.click("Run the comparison")
    assert "Units judged right" in studio.text() and "Faults named right" in studio.text()
