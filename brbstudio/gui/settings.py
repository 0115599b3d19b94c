"""What the window remembers between runs."""

from pathlib import Path

from PySide6.QtCore import QSettings

from brbstudio.core.home import home_folder

_MOST_RECENT = 8


def settings() -> QSettings:
    return QSettings(str(home_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    return [Path(name) for name in str(settings().value("recent", "")).split("\n") if name]


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    settings().setValue("recent", "\n".join(map(str, list(paths)[:_MOST_RECENT])))
