"""A rule base as a spreadsheet: our own lossless layout out, and that or a plain sheet in."""

from brbstudio.storage.rule_tables.reading import holds_rules, read_rule_table
from brbstudio.storage.rule_tables.writing import write_rule_table

__all__ = ["holds_rules", "read_rule_table", "write_rule_table"]
