"""The trace picture cut down to a height, for a page or a projector."""

from __future__ import annotations

from dataclasses import replace

from brbstudio.core.language import tr
from brbstudio.render.trace_picture import TracePicture
from brbstudio.rules.whatif import Explanation
from brbstudio.workflows.walkthrough import main_readings


def trace_excerpt(explanation: Explanation, width: float, room: float, most_readings: int) -> tuple[TracePicture, str]:
    """The note says so if readings are left out."""
    trace = explanation.trace
    used = sum(reading.used for reading in trace.readings)
    kept = {reading.attribute.id for reading in main_readings(trace, most_readings)}
    readings = tuple(replace(each, used=each.attribute.id in kept) for each in trace.readings)
    excerpt = replace(explanation, trace=replace(trace, readings=readings))
    for most_rules in range(8, 0, -1):
        if (picture := TracePicture(excerpt, width, most_rules, room)).more.bottom() <= room:
            break
    note = tr("The picture shows {shown} of the {count} readings.", shown=len(kept), count=used)
    return picture, note if len(kept) < used else ""
