"""The process is killed at random points while it writes."""

import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="It forks, to start 200 writers quickly.")
def test_what_was_saved_survives_200_kills(tmp_path):
    done = subprocess.run([sys.executable, "-m", "tests.storage.killing", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "200 kills survived"), done.stderr
