from brbstudio.gui.pages.rules.page import RulesPage

__all__ = ["RulesPage"]
