"""The axis under membership curves, the same in traces, reports and training."""

import numpy as np

from brbstudio.rules.parts import Attribute

_CROWDED = 0.1


def grade_places(attribute: Attribute) -> np.ndarray:
    """Where each referential value stands, from 0 to 1. Crowded ones are spread evenly."""
    values = np.array(attribute.values, dtype=float)
    places = (values - values[0]) / np.ptp(values)
    return np.linspace(0, 1, len(values)) if attribute.log_axis or np.diff(places).min() < _CROWDED else places
