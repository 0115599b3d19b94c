"""Explainable fault diagnosis with belief rule bases."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brbstudio.core.errors import InputError
    from brbstudio.rules.base import RuleBase
    from brbstudio.text.proposals import propose_rules
    from brbstudio.text.thesaurus import Thesaurus
    from brbstudio.training.estimators import BRBClassifier, BRBRegressor

__all__ = ["BRBClassifier", "BRBRegressor", "InputError", "RuleBase", "Thesaurus", "propose_rules"]

# Loaded on first use: scikit-learn alone takes longer to import than the window takes to open.
_HOMES = {
    "BRBClassifier": "training.estimators",
    "BRBRegressor": "training.estimators",
    "InputError": "core.errors",
    "RuleBase": "rules.base",
    "Thesaurus": "text.thesaurus",
    "propose_rules": "text.proposals",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
