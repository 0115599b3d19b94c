from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """A diagnosis that was kept."""
