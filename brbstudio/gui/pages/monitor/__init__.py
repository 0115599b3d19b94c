from brbstudio.gui.pages.monitor.page import MonitorPage

__all__ = ["MonitorPage"]
