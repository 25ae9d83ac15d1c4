"""From a parallel corpus to a small, fast translation model. What is not in `__all__` is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hubmt.messages import HubmtError

if TYPE_CHECKING:
    from hubmt.api import sweep, train
    from hubmt.caching import cache
    from hubmt.checking import check
    from hubmt.corpus.prepare.folder import prepare
    from hubmt.corrected_model import learn
    from hubmt.evaluation import compare, evaluate
    from hubmt.loading import load
    from hubmt.localization import localize
    from hubmt.publishing.export import export
    from hubmt.publishing.push import push
    from hubmt.servers import launch_demo, serve
    from hubmt.translating import align, translate

__all__ = [
    "HubmtError",
    "align",
    "cache",
    "check",
    "compare",
    "evaluate",
    "export",
    "launch_demo",
    "learn",
    "load",
    "localize",
    "prepare",
    "push",
    "serve",
    "sweep",
    "train",
    "translate",
]

# Imported on first use: they bring in torch, and `hubmt --help` should answer at once.
_HOMES = {
    "align": "hubmt.translating",
    "cache": "hubmt.caching",
    "check": "hubmt.checking",
    "compare": "hubmt.evaluation",
    "evaluate": "hubmt.evaluation",
    "export": "hubmt.publishing.export",
    "launch_demo": "hubmt.servers",
    "learn": "hubmt.corrected_model",
    "load": "hubmt.loading",
    "localize": "hubmt.localization",
    "prepare": "hubmt.corpus.prepare.folder",
    "push": "hubmt.publishing.push",
    "serve": "hubmt.servers",
    "sweep": "hubmt.api",
    "train": "hubmt.api",
    "translate": "hubmt.translating",
}


def __getattr__(name: str) -> Any:
    from hubmt.arguments import checked

    if name not in _HOMES:
        raise AttributeError(f"module 'hubmt' has no attribute {name!r}")
    function = globals()[name] = checked(getattr(import_module(_HOMES[name]), name))
    function.__module__ = __name__  # Where pickle looks for it.
    return function


def __dir__() -> list[str]:
    return __all__
