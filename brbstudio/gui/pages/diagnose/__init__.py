from brbstudio.gui.pages.diagnose.page import DiagnosePage

__all__ = ["DiagnosePage"]
