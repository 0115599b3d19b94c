from brbstudio.gui.pages.reports.page import ReportsPage

__all__ = ["ReportsPage"]
