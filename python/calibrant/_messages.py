"""The library's errors and warnings, with its flags spelt as Python's keywords."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class CalibrantWarning(UserWarning):
    """Something may not be as you meant it, such as an option that has no effect."""


_PHRASES = {
    "give --family bernoulli and --probs": "use calibrant.Bernoulli",
    "give --family categorical": "use calibrant.Categorical",
    "with --logits": "as calibrant.Categorical(logits=...) or calibrant.Bernoulli(logits=...)",
    "with --probs": "as probs=",
    "with --normalise": "with normalise=True; for samples from the predictions, use calibrant.Ensemble",
}
_SWITCHES = "normalise|drop-missing|biased|allow-slow|resample-predictions"


def _keyword(match: re.Match[str]) -> str:
    name, value = match[1].replace("-", "_"), match[2]
    if value:
        return f"{name}={value}" if value.isdigit() else f'{name}="{value}"'
    return f"{name}=True" if re.fullmatch(_SWITCHES, match[1]) else f"{name}="


def pythonic(text: str) -> str:
    """Rewrite ``--first-label 1`` as ``first_label=1``."""
    for flags, keywords in _PHRASES.items():
        text = text.replace(flags, keywords)
    return re.sub(r"(?<![\w\"-])--([a-z][a-z-]*)(?: (\d+\b|median\b|[a-z]+:[\w.,]*\w))?", _keyword, text)


@contextmanager
def translated() -> Iterator[None]:
    """Raise the library's errors in Python's words."""
    try:
        yield
    except ValueError as error:
        raise ValueError(pythonic(str(error))) from None


def warn(texts: Iterable[str], stacklevel: int) -> None:
    """Issue the library's warnings, as coming from the user's own line."""
    for text in texts:
        warnings.warn(pythonic(text), CalibrantWarning, stacklevel=stacklevel + 1)
