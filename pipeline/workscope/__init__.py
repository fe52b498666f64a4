"""Workscope: from assistant conversations to an AI applicability score per occupation.

The names in `__all__` are the public API. Everything else is internal.
"""

from typing import TYPE_CHECKING, Any

from workscope.errors import StoppedEarly, UserError

if TYPE_CHECKING:
    from workscope.api import Study, open_study, score_activities

__all__ = ["StoppedEarly", "Study", "UserError", "open_study", "score_activities"]


def __getattr__(name: str) -> Any:
    # Imported on use, so that the command line starts without polars.
    if name not in __all__:
        raise AttributeError(f"module 'workscope' has no attribute {name!r}")
    from workscope import api

    return getattr(api, name)
