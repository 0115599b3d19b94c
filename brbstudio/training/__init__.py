"""Tuning a rule base on data, and learning one."""
