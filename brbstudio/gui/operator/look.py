"""The operator's view has the window's look, in sizes that grow with the screen."""

import re
from dataclasses import asdict
from string import Template

from brbstudio.render.theme import theme

_SHEET = Template("""
QWidget { font-size: 19px; }
QLabel[kind="display"] { font-size: 56px; }
QLabel[kind="title"] { font-size: 27px; }
QLabel[kind="suspect"] { font-size: 38px; font-weight: bold; }
QLabel[kind="lead"] { font-size: 22px; }
QLabel[kind="heading"] { color: $muted; }
QLabel[kind="caption"] { font-size: 16px; }
QPushButton { padding: 7px 14px; min-height: 26px; border-width: 2px; }
QPushButton:checked:focus { border-color: $text; }
QLineEdit, QComboBox { font-size: 22px; min-height: 30px; border-width: 2px; placeholder-text-color: $muted; }
QComboBox::drop-down { width: 28px; }
QComboBox::down-arrow { width: 16px; height: 16px; }
QScrollBar:vertical { width: 16px; }
""")


def style_sheet(zoom: float) -> str:
    sheet = _SHEET.substitute(asdict(theme()))
    return re.sub(r"(\d+)px", lambda size: f"{round(int(size[1]) * zoom)}px", sheet)
