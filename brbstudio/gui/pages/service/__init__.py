from brbstudio.gui.pages.service.page import ServicePage

__all__ = ["ServicePage"]
