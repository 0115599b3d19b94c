"""What only a real process shows: devices, pipes, locales and folders that cannot be written."""

import os
import shutil
import stat
import subprocess
import sys

import pytest

from tests.examples import DATA

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The devices and locales are those of Linux.")

MODEL, TABLE = DATA / "files/motor-zh.json", DATA / "files/zh-clean.csv"


def run(*arguments, stdout=subprocess.PIPE, prelude="", **environment):
    script = f"import sys\n{prelude}\nfrom brbstudio.__main__ import main\nsys.exit(main())"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | environment, encoding="utf-8", timeout=120
    )


def test_a_mistyped_command_opens_no_window():
    result = run("diagnos")
    assert result.returncode == 2
    assert "diagnose" in result.stderr


@pytest.mark.parametrize("arguments", [["check", MODEL], ["diagnose", MODEL, TABLE]])
def test_a_full_standard_output(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = run(*arguments, stdout=full)
    assert result.returncode == 1
    assert result.stderr == "brbstudio: Output: The disk is full. Free some space or choose another disk.\n"


def test_a_reader_that_has_gone():
    reader, writer = os.pipe()
    os.close(reader)
    result = run("diagnose", MODEL, TABLE, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_file_behind_standard_output_is_added_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        assert run("diagnose", MODEL, TABLE, "-o", "/dev/fd/1", stdout=stream).returncode == 0
    assert log.read_text("utf-8").startswith("earlier\n\ufeffrow,status")


def test_a_pipe_is_written_to_and_not_replaced(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert cli("diagnose", MODEL, TABLE, "-o", pipe)[0] == 0
    assert b"row,status" in os.read(reader, 100)
    assert stat.S_ISFIFO(pipe.stat().st_mode)
    os.close(reader)


def test_a_write_that_fails_halfway_leaves_the_old_file(tmp_path):
    (old := tmp_path / "a.brb").write_text("old")
    cap = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); sys.dont_write_bytecode = True"
    result = run("convert", "sample:gyro", old, "--force", prelude=cap)
    assert result.returncode == 1
    assert "a.brb: The file would be larger" in result.stderr
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


def test_chinese_arguments_in_the_c_locale(tmp_path):
    table = shutil.copy(TABLE, tmp_path / "电机.csv")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = run("monitor", table, "--channels", "电机转角,电源电压,油温", **locale)
    assert result.returncode == 1
    assert "电机.csv: There is no column for “油温”" in result.stderr


def test_the_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "sums.py").write_text("from brbstudio.core.compiled import compiled\nadd = compiled(lambda x: x + 1)")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "__pycache__"), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", "import sums; print(sums.add(1))"]
    assert subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True).stdout == b"2\n"


@pytest.mark.parametrize(
    "command", ["diagnose", "check", "convert", "train", "evaluate", "extract", "monitor", "report"]
)
def test_help_loads_nothing_heavy(command):
    report = "import atexit; atexit.register(lambda: print({'numba', 'polars', 'PySide6'} & {*sys.modules}))"
    assert run(command, "--help", prelude=report).stdout.endswith("set()\n")


def test_a_check_without_data_loads_no_kernel():
    report = "import atexit; atexit.register(lambda: print('numba' in sys.modules))"
    assert run("check", MODEL, prelude=report).stdout.endswith("False\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "sample:gyro", "-o", "absent/a.json"], "no such file or folder"),
        (["train", "sample:gyro", "-o", "a.pdf"], "A model is"),
        (["diagnose", "sample:gyro", "-o", "a.pdf"], "cannot be written as .pdf"),
        (["evaluate", "sample:gyro", "-o", "a.csv", "--predictions", "./a.csv"], "each need a file"),
        (["extract", ".", "--project", "sample:motor", "-o", "cases.csv"], "one of the input files"),
    ],
)
def test_an_output_that_cannot_be_right_is_refused(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text("kept")
    status, output, message = cli(*arguments)
    assert (status, output, message.count("\n")) == (1, "", 1)
    assert cause in message
    assert [each.read_text() for each in tmp_path.iterdir()] == ["kept"]
