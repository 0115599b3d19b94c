"""Service history: age curves, inspection priorities and Dempster's rule."""
