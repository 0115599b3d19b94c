from brbstudio.gui.pages.data.page import DataPage

__all__ = ["DataPage"]
