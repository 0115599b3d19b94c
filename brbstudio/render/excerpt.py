"""The trace picture cut down to a height, for a page or a projector."""

from __future__ import annotations

from dataclasses import replace

from brbstudio.core.language import tr
from brbstudio.render.trace_picture import TracePicture
from brbstudio.rules.codes import Flag
from brbstudio.rules.whatif import Explanation


def trace_excerpt(explanation: Explanation, width: float, room: float, most_readings: int) -> tuple[TracePicture, str]:
    """It keeps doubtful readings and those of the strongest rules. The note says so if any are left out."""
    trace = explanation.trace
    used = [reading for reading in trace.readings if reading.used]

    def weight(key: str) -> float:
        return sum(fired.activation for fired in trace.fired[:8] if key in fired.rule.conditions)

    ranked = sorted(used, key=lambda each: (each.flag < Flag.IMPLAUSIBLE, -weight(each.attribute.id)))
    kept = {reading.attribute.id for reading in ranked[:most_readings]}
    readings = tuple(replace(each, used=each.attribute.id in kept) for each in trace.readings)
    excerpt = replace(explanation, trace=replace(trace, readings=readings))
    for most_rules in range(8, 0, -1):
        if (picture := TracePicture(excerpt, width, most_rules, room)).more.bottom() <= room:
            break
    note = tr("The picture shows {shown} of the {count} readings.", shown=len(kept), count=len(used))
    return picture, note if len(kept) < len(used) else ""
