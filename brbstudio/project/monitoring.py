from dataclasses import dataclass


@dataclass(frozen=True)
class Monitoring:
    """The monitor's settings."""
