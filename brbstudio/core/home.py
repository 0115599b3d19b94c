import os
from pathlib import Path

from platformdirs import user_data_path


def home_folder(*parts: str) -> Path:
    """The user's own folder for settings, logs, autosaves and caches. `BRBSTUDIO_HOME` moves it."""
    root = os.environ.get("BRBSTUDIO_HOME") or user_data_path("BRB Studio", appauthor=False)
    folder = Path(root, *parts)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
