"""Two models side by side, and rankings of any number."""

import json
from collections.abc import Mapping
from typing import Any, Unpack, overload

import numpy as np

from . import _convert, _core, _inputs
from ._convert import Outcomes, Predictions
from ._functions import _on_partitions
from ._messages import warn_of
from ._options import CompareOptions
from ._records import Table
from ._results import Diagram, _Page, _Result
from ._values import Values, check_alignment, text


class Comparison(_Result):
    """Two models on the same rows. Each difference is the first model's number less the second's."""

    @property
    def difference(self) -> float:
        """Of the mean scores: positive if the second model is the better."""
        return float(self._fields["difference"])

    @property
    def standard_error(self) -> float:
        """Of the difference. It allows for the design."""
        return float(self._fields["standard_error"])

    @property
    def interval(self) -> tuple[float, float]:
        """The difference's 95% interval."""
        return self._fields["interval"]["low"], self._fields["interval"]["high"]

    @property
    def p_value(self) -> float:
        """Two-sided, for the hypothesis that both models are equally good."""
        return float(self._fields["p_value"])

    @property
    def figure(self) -> Diagram | None:
        """Both calibration curves, if the family has any."""
        figure = self._fields["figure"]
        return None if figure is None else Diagram._from_json(json.dumps(figure))


class Ranking(_Page):
    """Models from the best, each with its relative skill and its calibration verdict."""

    @property
    def models(self) -> Table:
        """Each has ``name``, ``n``, ``score``, ``relative_skill``, ``in_best_set`` and ``p_value``."""
        return Table(self._fields["models"])

    @property
    def figures(self) -> list[Diagram]:
        """The calibration curves together, the decision curves of one event, and the error over time."""
        return [Diagram._from_json(json.dumps(figure)) for figure in json.loads(self._stored)["figures"]]

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each model."""
        return self.models.to_frame()

    def html(self, title: str = "") -> str:
        """Return one self-contained page."""
        return _core.ranking_page(self._stored, title)


def _calls(models: list[Predictions], y: Outcomes, options: Mapping[str, Any]) -> list[Any]:
    columns, rest = _convert.split(options)
    *models, y, columns = _inputs.computed(*models, y, columns)
    calls = [_convert.call(predictions, y, rest | columns) for predictions in models]
    check_alignment(Values(np.empty(0), None, call[0].rows.indexes[:1]) for call in calls)
    return calls


def _rank(models: Any, y: Outcomes, score: str, options: Mapping[str, Any]) -> Ranking:
    if isinstance(models, Mapping) == (options.get("model") is not None):
        raise TypeError("give two models, a mapping from names to models, or one long table with model= and key=")
    named = models if isinstance(models, Mapping) else {"": models}
    calls = _calls(list(named.values()), y, options)
    entries = [(text(name), call[0], call[1]) for name, call in zip(named, calls, strict=True)]
    stored, words, _ = _core.rank(score.replace("_", "-"), entries, max((call[2] for call in calls), default=0))
    warn_of(stored)
    return Ranking(stored, words)


@overload
def compare(
    first: Predictions, second: Predictions, y: Outcomes, score: str, **options: Unpack[CompareOptions]
) -> Comparison: ...
@overload
def compare(first: Any, second: Outcomes, y: str, /, **options: Unpack[CompareOptions]) -> Ranking: ...
@overload
def compare(first: Any, second: Outcomes, *, score: str, **options: Unpack[CompareOptions]) -> Ranking: ...
@overload
def compare(first: Any, *, y: Outcomes, score: str, **options: Unpack[CompareOptions]) -> Ranking: ...
def compare(first: Any, second: Any = None, y: Any = None, score: Any = None, **options: Any) -> Comparison | Ranking:
    """Compare two models on the same rows, or rank any number.

    ``compare(first, second, y, score)`` says which has the lower score, and whether by calibration or resolution.

    >>> compare([0.5] * 40, [0.25, 0.75] * 20, [0, 1] * 20, "brier").difference
    0.1875

    ``compare(models, y, score)`` ranks a mapping from names to predictions. For models one below the other, give
    their predictions, each row's ``model=``, and the ``key=`` that tells the tasks apart.

    >>> compare({"coin": [0.5] * 40, "expert": [0.25, 0.75] * 20}, [0, 1] * 20, "brier").models[0].name
    'expert'
    """
    *data, name = (each for each in (first, second, y, score) if each is not None)
    if not isinstance(name, str) or len(data) < 2:
        raise TypeError("compare takes the predictions, the outcomes, and then the name of a score")
    if len(data) == 2:
        return _rank(data[0], data[1], name, options)
    if summed := _on_partitions(name.replace("_", "-"), [first, second], y, options):
        return Comparison(*summed[:2])
    ours, theirs = _calls([first, second], y, options)
    stored, words, _ = _core.compare(name.replace("_", "-"), [ours[0], theirs[0]], [ours[1], theirs[1]], ours[2])
    warn_of(stored)
    return Comparison(stored, words)
