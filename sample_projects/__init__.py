"""The sample projects, unzipped."""
