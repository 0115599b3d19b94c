"""Files: the project archive, tables, documents and rule tables."""
