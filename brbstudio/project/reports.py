from dataclasses import dataclass


@dataclass(frozen=True)
class Reports:
    """Fault reports, the thesaurus and the reviews."""
