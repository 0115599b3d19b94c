"""Theme, plots, the trace picture and reports, for the screen and for paper."""
