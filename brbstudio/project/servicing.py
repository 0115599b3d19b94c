from dataclasses import dataclass


@dataclass(frozen=True)
class Servicing:
    """The service model and log."""
