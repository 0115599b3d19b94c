from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """The training settings."""
