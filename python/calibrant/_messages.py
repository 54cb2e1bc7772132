"""Warnings. The native module has already spelt the library's options as keywords."""

import json
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class CalibrantWarning(UserWarning):
    """Something may not be as you meant it, such as an option that has no effect."""


class SmallSampleWarning(UserWarning):
    """The input is sound, but its rows are too few for this estimate or test.

    It is no ``CalibrantWarning``, so a program that makes errors of those is not stopped by a small fold.
    """


def warn_of(stored: str) -> None:
    """Issue the warnings of a result's JSON."""
    fields = json.loads(stored)
    cautions = fields.get("cautions", [])
    warn(text for text in fields["warnings"] if text not in cautions)
    warn(cautions, SmallSampleWarning)


def warn(texts: Iterable[str], category: type[Warning] = CalibrantWarning) -> None:
    """Issue warnings, as coming from the user's own line."""
    for text in texts:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(text, category, stacklevel=level)
