"""The user guide, which ships with the package so that F1 works offline."""
