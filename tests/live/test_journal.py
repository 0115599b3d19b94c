import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

import brbstudio
from brbstudio.core.errors import InputError
from brbstudio.monitor.analysis import Method
from brbstudio.monitor.simulator import Belt
from brbstudio.monitor.watch import Watch
from brbstudio.storage.journal import DiskError, Journal, JournalAlarm, TailRow
from brbstudio.workflows.live import journaling
from brbstudio.workflows.live.alarm_list import time_text
from brbstudio.workflows.live.monitor_journal import MonitorJournal
from brbstudio.workflows.live.results import alarm_evidence
from brbstudio.workflows.live.shift import read_shift
from tests.live.plant import READINGS, START, Plant


@pytest.fixture
def path(tmp_path):
    return tmp_path / "alarms.db"


def test_the_first_acknowledgement_stands(path, cli):
    with Plant(path) as plant, Journal(path) as journal:
        plant.play("HHH")
        before = journal.revision()
        assert cli("alarms", path, "--acknowledge", 1, "--acknowledge", 2, "--by", "Li").status == 1
        assert cli("alarms", path, "--acknowledge", 1, "--by", " ").status == 1
        assert journal.revision() == before
        assert cli("alarms", path, "--acknowledge", 1, "--by", "O'Neil", "--comment", "seen").status == 0
        assert "already acknowledged by O'Neil" in cli("alarms", path, "--acknowledge", 1, "--by", "Li").err
        assert journal.revision() != before and len(journal.alarms(waiting=True)) == 1
        plant.play("...")
        alarm = journal.alarm(1)
        assert (alarm.acknowledged_by, alarm.comment, alarm.end) == ("O'Neil", "seen", START + 6)
        assert journal.alarms(waiting=True) == []


def test_a_shelved_alarm_is_recorded_until_the_shelf_runs_out(path, cli, monkeypatch):
    with Plant(path) as plant, Journal(path) as journal:
        plant.play("HHH...")
        assert cli("alarms", path, "--shelve", 1, "--hours", 2, "--by", "Li").status == 0
        plant.play("HH")
        (event,) = plant.step({"P1": READINGS["H"]}).alarms
        plant.play("BBB")
        assert event.alarm.shelved_until == pytest.approx(time.time() + 7_200, abs=600)
        assert [bool(each.shelved_until) for each in journal.alarms()] == [True, True, False]
        assert not journal.shelve(2, 0, "Li").shelved_until and journal.shelve(2, 60, "Li").shelved_until
        later = time.time() + 61
        monkeypatch.setattr(time, "time", lambda: later)
        assert not any(each.shelved_until for each in journal.alarms())


def test_the_size_is_bounded_and_open_alarms_stay(path):
    limit = 400_000
    with Journal(path, create=True, max_bytes=limit) as journal:
        journal.save([JournalAlarm("rules", "P0", "fault", "open", 0, 0)], {}, ("rules", 0, 0))
        for at in range(300):
            ended = JournalAlarm("rules", "P1", "fault", "x", at, at, at + 1, "", f"v{at}", {"inputs": "x" * 500})
            tails = [TailRow(at, f"P{unit}", at, {"x" * 100: 1}) for unit in range(10)]
            journal.save([ended] * 10, {f"v{at}": {"name": "y" * 900}}, ("rules", at, at), tails=tails)
        alarms = journal.alarms()
        assert (alarms[0].diagnosis, alarms[-1].id) == ("open", 3_001) and len(alarms) > 100
        assert all(journal.rules(each.rules_version) for each in alarms[1:])
    assert path.stat().st_size <= limit


def test_a_full_journal_keeps_samples_from_the_whole_period(path):
    with Journal(path, create=True, max_bytes=2**20) as journal:
        for at in range(1000):
            journal.save(
                [], {}, ("rules", 0, at), tails=[TailRow(at, f"P{unit}", at, {"x" * 100: 1}) for unit in range(8)]
            )
        times = [each.time for each in journal.tails()]
    assert len(times) < 8000 and times[0] < 30 and times[-1] == 999


def test_another_programs_database_is_left_alone(path, cli):
    assert "no such file" in cli("alarms", path).err and not path.exists()
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE alarms (a)")
    before = path.read_bytes()
    with pytest.raises(InputError, match="not an alarm journal"):
        Plant(path)
    assert path.read_bytes() == before


def test_a_shift(path, cli, tmp_path):
    with Plant(path) as plant:
        plant.play("HHH...")
        plant.wait(100)
        plant.play("BBB")
    with Plant(path, now=START + 500) as plant, Journal(path) as journal:
        plant.play("B" * 100)
        journal.acknowledge([1], "<b>王工</b>", "已换滤网")
        shift, today = read_shift(journal, START + 50, START + 600), read_shift(journal)
    assert [each.id for each in shift.raised] == [3] == [each.id for each in shift.open]
    assert [each.id for each in shift.waiting] == [1, 2, 3] and not shift.acknowledged
    assert shift.without_data == {"P1": [(START + 50, START + 107)]}
    assert shift.unwatched == [(START + 119, START + 501)]
    assert [each.id for each in today.acknowledged] == [1] and today.unwatched == [(today.start, today.end)]
    assert cli("alarms", path, "--report", "--since", time_text(START), "-o", tmp_path / "shift.html").status == 0
    page = (tmp_path / "shift.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;王工" in page and "已换滤网" in page and "1 min 35 s" in page and "Open alarms: 1" in page
    assert cli("alarms", path, "--since", time_text(START + 108)).out.count("\n") == 2


def test_the_sensor_monitor_shares_the_journal_and_repeats_no_alarm(path):
    project, belt = brbstudio.load("sample:belt-weigher"), Belt(3)
    method = Method(project.monitoring.detection, project.monitoring.network, project.base)

    def run(fault):
        belt.set_fault(2, fault)
        watch, journal = Watch(method.detection.channels, method, timed=False), MonitorJournal(path, project.base)
        for analysis in watch.add(time.time() + np.arange(800) / 10, belt.read(800)):
            journal.take(analysis, method, watch.recent)
        events = journal.flush(time.time())
        journal.close()
        return [(change, alarm.equipment) for change, alarm in events]

    with Plant(path) as plant:
        assert [run(each) for each in ("stuck frame", "stuck frame", "normal")] == [
            [("raised", "U3")],
            [],
            [("cleared", "U3")],
        ]
        plant.play("HHH")
    with Journal(path) as journal:
        assert [each.watcher for each in journal.alarms()] == ["monitor", "rules"]
        assert "stuck frame" in alarm_evidence(journal, journal.alarm(1)).trace().leading.name


def test_a_retired_unit_is_forgotten_until_it_reports_again(path, cli):
    with Plant(path) as plant:
        plant.play("HHH")
        assert "Only a silent unit" in cli("alarms", path, "--retire", "P1", "--by", "Li").err
        plant.wait(40)
        assert cli("alarms", path, "--retire", "P1", "--by", "Li").out.count(",Li,") == 2
        plant.wait(1)
        assert not plant.engine.latest()
        plant.play("HHH")
    found = [(name, end is None) for name, _, end in plant.alarms()]
    assert found == [("overheating", False), ("no_data", False), ("overheating", True)]


def test_a_long_failure_keeps_the_open_alarms_right(path, monkeypatch):
    def full(*_, **__):
        raise DiskError("full")

    monkeypatch.setattr(journaling, "MAX_UNSAVED", 10)
    with Plant(path) as plant:
        plant.play("HHH")
        with monkeypatch.context() as broken:
            broken.setattr(Journal, "save", full)
            plant.play("...HHH" * 30 + "BBB")
            assert "NOT BEING SAVED" in plant.engine.failure and len(plant.events) == 63
        plant.wait(2)
        assert not plant.engine.failure
    assert plant.alarms()[0] == ("overheating", 1, 6) and len(plant.alarms()) < 12
    assert [each for each in plant.alarms() if not each[2]] == [("blocked", 184, None)]
