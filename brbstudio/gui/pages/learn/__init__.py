from brbstudio.gui.pages.learn.page import LearnPage

__all__ = ["LearnPage"]
