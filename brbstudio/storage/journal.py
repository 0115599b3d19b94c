"""The alarm journal: one SQLite file that survives a kill, and that other processes may read and acknowledge.

All times are Unix times. Each method is one transaction, and what concerns an alarm is on the disk when it returns.
"""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from brbstudio.core.errors import InputError, naming
from brbstudio.core.language import tr

MAX_BYTES = 256 * 2**20
MAX_SHELF_SECONDS = 30 * 86_400
_MEMORY_BYTES = 16 * 2**20
_LONGEST_TEXT = 2_000
_APPLICATION, _VERSION = 0x42524241, 1
_WAIT_SECONDS = 5.0
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS rules (version TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS alarms (
    id INTEGER PRIMARY KEY AUTOINCREMENT, watcher TEXT NOT NULL, equipment TEXT NOT NULL, kind TEXT NOT NULL,
    diagnosis TEXT NOT NULL, start REAL NOT NULL, raised REAL NOT NULL, end REAL, detail TEXT, rules_version TEXT,
    acknowledged_by TEXT NOT NULL DEFAULT '', acknowledged_at REAL, comment TEXT NOT NULL DEFAULT '', readings TEXT);
CREATE UNIQUE INDEX IF NOT EXISTS open_alarms ON alarms (watcher, equipment, kind, diagnosis) WHERE end IS NULL;
CREATE INDEX IF NOT EXISTS waiting_alarms ON alarms (id) WHERE end IS NULL OR acknowledged_at IS NULL;
CREATE TABLE IF NOT EXISTS shelves (
    alarm INTEGER, watcher TEXT, equipment TEXT, kind TEXT, diagnosis TEXT, by TEXT, start REAL, end REAL,
    comment TEXT);
CREATE INDEX IF NOT EXISTS shelves_by_alarm ON shelves (equipment, diagnosis);
CREATE TABLE IF NOT EXISTS runs (start REAL, watcher TEXT, end REAL, PRIMARY KEY (start, watcher));
CREATE TABLE IF NOT EXISTS units (equipment TEXT PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS tails (
    slot INTEGER, equipment TEXT, time REAL, readings TEXT, PRIMARY KEY (slot, equipment)) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {_VERSION};
"""
_ENTRIES = """
SELECT watcher, equipment, kind, diagnosis, start, raised, end, detail, rules_version, readings, id, acknowledged_by,
    acknowledged_at, comment, (
        SELECT max(s.end) FROM shelves s WHERE s.end > :now
        AND (s.equipment, s.diagnosis, s.kind, s.watcher) = (a.equipment, a.diagnosis, a.kind, a.watcher))
FROM alarms a WHERE """

Watcher = Literal["rules", "monitor"]
AlarmKind = Literal["fault", "undecided", "no_data", "link"]


class DiskError(InputError):
    """The journal cannot be used just now, as when the disk is full. Trying again may help."""


@dataclass(frozen=True)
class JournalAlarm:
    watcher: Watcher
    """The rule base, or the sensor monitor."""
    equipment: str
    """A unit, or a channel of the monitor. Empty for the whole source."""
    kind: AlarmKind
    diagnosis: str
    """The outcome's name. Empty unless the kind is `fault`."""
    start: float
    """The time of the first sample that showed it. For a diagnosis this follows the device's clock."""
    raised: float
    """By this computer's clock."""
    end: float | None = None
    detail: str = ""
    rules_version: str = ""
    """For `Journal.rules`."""
    readings: Mapping[str, Any] = field(default_factory=dict)
    """Of the sample that raised it."""
    id: int = 0
    """0 until it is saved. An id is never used again."""
    acknowledged_by: str = ""
    acknowledged_at: float | None = None
    comment: str = ""
    shelved_until: float | None = None
    """None unless it was shelved when it was read."""


class Shelf(NamedTuple):
    alarm: int
    equipment: str
    kind: AlarmKind
    diagnosis: str
    by: str
    start: float
    end: float
    comment: str


class TailRow(NamedTuple):
    """An earlier sample that time attributes need. It replaces the unit's row in the same `slot`."""

    slot: int
    equipment: str
    time: float
    readings: Mapping[str, float]


def rules_version(document: Mapping[str, Any]) -> str:
    """Of a rule base in its exchange form."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:12]


class Journal:
    """Any thread may use it. Its methods raise `InputError`, or `DiskError` where trying again may help."""

    def __init__(self, path: Path | None, create: bool = False, max_bytes: int = MAX_BYTES) -> None:
        """Without a path it lives in memory. Near `max_bytes`, the oldest alarms that have ended are deleted."""
        self.path, self._lock = path, threading.RLock()
        self._max_bytes = max_bytes if path else _MEMORY_BYTES
        self._claim: sqlite3.Connection | None = None
        if path:
            with naming(path):
                # Not opened as a plain file: closing that would drop the locks of this process's other connections.
                (path.parent if create else path).stat()
                if path.is_dir():
                    raise InputError(tr("This is a folder, not a file."))
        with self._using():
            self._db = sqlite3.connect(path or ":memory:", _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except (sqlite3.Error, InputError):
                self._db.close()
                raise

    def _prepare(self) -> None:
        marks = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = self._db.execute(marks).fetchone()
        if not tables:
            self._db.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        elif application != _APPLICATION:
            raise InputError(tr("{file}: this is not an alarm journal, or it is damaged.", file=self.path))
        elif version > _VERSION:
            raise InputError(tr("{file}: this journal was written by a newer BRB Studio.", file=self.path))
        self._db.execute(f"PRAGMA max_page_count = {self._max_bytes // self._one('PRAGMA page_size')}")
        self._db.execute(f"PRAGMA journal_size_limit = {4 * 2**20}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()
            if self._claim:
                self._claim.close()

    def alarms(
        self, waiting: bool = False, period: tuple[float, float] | None = None, latest: int | None = None
    ) -> list[JournalAlarm]:
        """The oldest first.

        Args:
            waiting: Only those that are open or not yet acknowledged.
            period: Only those that were open, raised or waiting for an acknowledgement in it.
            latest: Only so many of the newest.
        """
        tests = ["(end IS NULL OR acknowledged_at IS NULL)" if waiting else "1"]
        if period:
            tests.append(
                "min(start, raised) <= :last AND (end IS NULL OR acknowledged_at IS NULL"
                " OR max(end, raised, acknowledged_at) >= :first)"
            )
        first, last = period or (0, 0)
        ending = " ORDER BY id DESC LIMIT :most"
        return self._entries(" AND ".join(tests) + ending, first=first, last=last, most=latest or -1)[::-1]

    def open_alarms(self, watcher: Watcher) -> list[JournalAlarm]:
        return self._entries("end IS NULL AND watcher = :watcher", watcher=watcher)

    def alarm(self, number: int) -> JournalAlarm:
        if not 0 < number < 2**63 or not (found := self._entries("id = :number", number=number)):
            raise InputError(tr("{file}: there is no alarm {number}.", file=self.path, number=number))
        return found[0]

    def rules(self, version: str) -> dict[str, Any] | None:
        """The exchange form of the rule base that raised an alarm."""
        found = self._rows("SELECT document FROM rules WHERE version = ?", version)
        return json.loads(found[0][0]) if found else None

    def revision(self) -> tuple[int, int]:
        """Changes with each write: the first number for another `Journal`, and the second for this one. It is cheap."""
        with self._using():
            return self._one("PRAGMA data_version"), self._db.total_changes

    def acknowledge(self, numbers: Sequence[int], by: str, comment: str = "") -> list[JournalAlarm]:
        """All of them or none. An alarm that was acknowledged before keeps its first acknowledgement."""
        with self._writing():
            return self._acknowledge(numbers, by, comment)

    def _acknowledge(self, numbers: Sequence[int], by: str, comment: str) -> list[JournalAlarm]:
        values = _person(by), time.time(), _text(comment)
        for number in numbers:
            self._db.execute(
                "UPDATE alarms SET acknowledged_by = ?, acknowledged_at = ?, comment = ?"
                " WHERE id = ? AND acknowledged_at IS NULL",
                (*values, self.alarm(number).id),
            )
        return [self.alarm(number) for number in numbers]

    def shelve(self, number: int, seconds: float, by: str, comment: str = "") -> JournalAlarm:
        """Marks this alarm, and any that repeats it, as shelved for a time. 0 seconds takes it off the shelf.

        A shelved alarm is still recorded. It is only not announced.
        """
        if not 0 <= seconds <= MAX_SHELF_SECONDS:
            raise InputError(tr("An alarm can be shelved for up to {days} days.", days=MAX_SHELF_SECONDS // 86_400))
        now = time.time()
        with self._writing():
            alarm = self.alarm(number)
            key = alarm.watcher, alarm.equipment, alarm.kind, alarm.diagnosis
            self._db.execute(
                "UPDATE shelves SET end = ? WHERE end > ? AND (watcher, equipment, kind, diagnosis) = (?, ?, ?, ?)",
                (now, now, *key),
            )
            row = number, *key, _person(by), now, now + seconds, _text(comment)
            self._db.execute("INSERT INTO shelves VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            return self.alarm(number)

    def retire(self, equipment: str, by: str, comment: str = "") -> list[JournalAlarm]:
        """For a unit that is gone for good, and so has a `no_data` alarm: ends and acknowledges its open alarms.

        If it does report again, it is watched as a new one.
        """
        with self._writing():
            alarms = [each for each in self.open_alarms("rules") if each.equipment == equipment and equipment]
            if all(each.kind != "no_data" for each in alarms):
                message = tr(
                    "“{name}” has no open alarm for missing data. Only a silent unit can be retired.", name=equipment
                )
                raise InputError(message)
            for each in alarms:
                self._db.execute("UPDATE alarms SET end = max(?, start) WHERE id = ?", (time.time(), each.id))
            self._db.execute("DELETE FROM units WHERE equipment = ?", [equipment])
            return self._acknowledge([each.id for each in alarms], by, comment)

    def shelves(self, first: float, last: float) -> list[Shelf]:
        """Those in force at some time in this period."""
        columns = ", ".join(Shelf._fields)
        query = f"SELECT {columns} FROM shelves WHERE start <= ? AND end >= ? AND end > start ORDER BY start"
        return [Shelf(*row) for row in self._rows(query, last, first)]

    def runs(self, first: float, last: float) -> list[tuple[Watcher, float, float]]:
        """The start and end of each time in which something was watching, where that touches this period."""
        return self._rows("SELECT watcher, start, end FROM runs WHERE start <= ? AND end >= ?", last, first)

    def claim(self, watcher: Watcher) -> None:
        """Two programs that watch the same thing would raise each alarm twice. A kill frees the claim."""
        if not self.path:
            return
        place = self.path.resolve()
        with self._using():
            self._claim = sqlite3.connect(f"{place}-{watcher}-lock", 1, isolation_level=None, check_same_thread=False)
            try:
                self._claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise InputError(tr("{file}: another run is already writing this journal.", file=self.path)) from None

    def units(self) -> dict[str, Any]:
        """What `save` was given, by equipment."""
        return {name: json.loads(state) for name, state in self._rows("SELECT equipment, state FROM units")}

    def tails(self) -> list[TailRow]:
        rows = self._rows("SELECT slot, equipment, time, readings FROM tails ORDER BY time")
        return [TailRow(slot, name, moment, json.loads(readings)) for slot, name, moment, readings in rows]

    def save(
        self,
        alarms: Sequence[JournalAlarm],
        rules: Mapping[str, Mapping[str, Any]],
        run: tuple[Watcher, float, float],
        units: Mapping[str, Any] | None = None,
        tails: Sequence[TailRow] = (),
        patient: bool = True,
    ) -> list[JournalAlarm]:
        """Returns the alarms as they now stand. Of one that is already there, only the end is written.

        `rules` holds exchange forms by version. Unless `patient`, it does not wait for another writer.
        """
        with self._writing(durable=bool(alarms), wait=_WAIT_SECONDS if patient else 0):
            self._make_room()
            for version in {each.rules_version for each in alarms if not each.id} & rules.keys():
                if not self._rows("SELECT 1 FROM rules WHERE version = ?", version):
                    self._db.execute("INSERT INTO rules VALUES (?, ?)", (version, json.dumps(rules[version])))
            saved = [self._save_alarm(alarm) for alarm in alarms]
            self._db.execute("REPLACE INTO runs (watcher, start, end) VALUES (?, ?, ?)", run)
            states = ((name, json.dumps(state)) for name, state in (units or {}).items())
            self._db.executemany("REPLACE INTO units VALUES (?, ?)", states)
            rows = ((*row[:3], json.dumps(row.readings)) for row in tails)
            self._db.executemany("REPLACE INTO tails VALUES (?, ?, ?, ?)", rows)
            return saved

    def _save_alarm(self, alarm: JournalAlarm) -> JournalAlarm:
        key = alarm.watcher, alarm.equipment, alarm.kind, alarm.diagnosis
        same = "SELECT id FROM alarms WHERE end IS NULL AND (watcher, equipment, kind, diagnosis) = (?, ?, ?, ?)"
        if found := self._rows(same, *key):
            self._db.execute("UPDATE alarms SET end = ? WHERE id = ?", (alarm.end, number := found[0][0]))
        elif alarm.id:  # Its unit has just been retired.
            return alarm
        else:
            times, readings = (alarm.start, alarm.raised, alarm.end), json.dumps(alarm.readings, ensure_ascii=False)
            number = self._db.execute(
                "INSERT INTO alarms (watcher, equipment, kind, diagnosis, start, raised, end, detail, rules_version,"
                " readings) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, *times, _text(alarm.detail), alarm.rules_version, readings),
            ).lastrowid
        return self.alarm(number)

    def _make_room(self) -> None:
        """A little at a time, so that no write takes long."""
        pages = self._one("PRAGMA page_count") - self._one("PRAGMA freelist_count")
        if pages < 0.8 * self._one("PRAGMA max_page_count"):
            return
        ask = self._db.execute
        if self._one("SELECT total(length(readings) + length(equipment) + 24) FROM tails") > self._max_bytes / 4:
            # Thinned and not cut off, or `growth` would take a part of its period for the whole.
            ask("DELETE FROM tails WHERE time <= (SELECT avg(time) FROM tails) AND random() % 2 = 0")
            return
        ended = "SELECT id FROM alarms WHERE end IS NOT NULL ORDER BY id LIMIT ?"
        ask(f"DELETE FROM alarms WHERE id IN ({ended})", [1 + self._one("SELECT count(*) FROM alarms") // 20])
        ask("DELETE FROM rules WHERE version NOT IN (SELECT DISTINCT rules_version FROM alarms)")
        oldest = self._one("SELECT min(raised) FROM alarms WHERE end IS NOT NULL")
        ask("DELETE FROM runs WHERE end < ?", [oldest])
        ask("DELETE FROM shelves WHERE end < ?", [oldest])

    def _entries(self, where: str, **values: object) -> list[JournalAlarm]:
        with self._using():
            rows = self._db.execute(_ENTRIES + where, values | {"now": time.time()})
            return [JournalAlarm(*[*row[:9], json.loads(row[9]), *row[10:]]) for row in rows]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._using():
            return self._db.execute(query, values).fetchall()

    def _one(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    @contextmanager
    def _writing(self, durable: bool = True, wait: float = _WAIT_SECONDS) -> Iterator[None]:
        """Whatever is written survives a kill. What is `durable` survives a power cut too."""
        with self._using(), self._db:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._db.execute(f"PRAGMA busy_timeout = {1000 * wait:.0f}")
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise _explained(error, self.path) from error


def _explained(error: sqlite3.DatabaseError, path: Path | None) -> InputError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return InputError(tr("{file}: this is not an alarm journal, or it is damaged.", file=path))
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return InputError(tr("{file}: the journal or its folder cannot be written.", file=path))
    causes = {
        sqlite3.SQLITE_FULL: tr("The disk is full. Free some space or choose another disk."),
        sqlite3.SQLITE_IOERR: tr("The disk is full or has failed."),
        sqlite3.SQLITE_BUSY: tr("Another program keeps the file locked."),
    }
    return DiskError(f"{path}: {causes.get(code, error)}")


def _person(name: str) -> str:
    if not name.strip():
        raise InputError(tr("Give your name, so that the journal can say who did this."))
    return _text(name)


def _text(text: str) -> str:
    return text.strip()[:_LONGEST_TEXT].encode(errors="replace").decode()
