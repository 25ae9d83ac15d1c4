"""From a parallel corpus to a small, fast translation model. What is not in `__all__` is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hubmt.messages import HubmtError

if TYPE_CHECKING:
    from hubmt.api import train
    from hubmt.checking import check
    from hubmt.evaluation import evaluate
    from hubmt.loading import load
    from hubmt.localization import localize
    from hubmt.publishing.export import export
    from hubmt.publishing.push import push

__all__ = ["HubmtError", "check", "evaluate", "export", "load", "localize", "push", "train"]

# Imported on first use: they bring in torch, and `hubmt --help` should answer at once.
_HOMES = {
    "check": "hubmt.checking",
    "evaluate": "hubmt.evaluation",
    "export": "hubmt.publishing.export",
    "load": "hubmt.loading",
    "localize": "hubmt.localization",
    "push": "hubmt.publishing.push",
    "train": "hubmt.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hubmt' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
