"""Attributes with their grades and curves, and the outcomes."""

from brbstudio.gui.pages.attributes.page import AttributesPage

__all__ = ["AttributesPage"]
