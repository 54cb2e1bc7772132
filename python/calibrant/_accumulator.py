"""Results over batches."""

from threading import RLock
from typing import Any, Self, Unpack

from numpy.typing import ArrayLike

from . import _convert, _core, _inputs
from ._convert import Outcomes, Predictions
from ._messages import warn_of
from ._options import AccumulateOptions
from ._results import Diagram, Estimate, TestResult
from ._values import text


class Accumulator:
    """Takes predictions in batches, from any thread, merges with others, and can be pickled.

    Name what it is to keep: ``ece``, ``mce``, ``diagram``, ``skce`` (which also gives the block
    test) or scores such as ``brier``. Bins are uniform, and a kernel's length scales must be numbers.

    >>> totals = Accumulator("ece", "brier", bins=10)
    >>> totals.update([0.75], [1]).update([0.75], [0]).estimate("ece").value
    0.25
    """

    def __init__(self, *quantities: str, **options: Unpack[AccumulateOptions]) -> None:
        if not quantities:
            raise TypeError('name what to keep, as in Accumulator("ece", "brier")')
        classes = options.pop("classes", None)
        self._classes = None if classes is None else list(map(text, classes))
        self._core = _core.Accumulator([name.replace("_", "-") for name in quantities], _convert.options(options))
        self._lock = RLock()

    def update(
        self,
        predictions: Predictions,
        y: Outcomes,
        *,
        sample_weights: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        cluster: ArrayLike | None = None,
        time: ArrayLike | None = None,
        steps_ahead: int | None = None,
    ) -> Self:
        """Add a batch. One that fails leaves the accumulator as it was.

        The keywords are those of ``report``. Weights must be on one scale in all batches.
        """
        columns = {"sample_weights": sample_weights, "sample_weight": sample_weight, "cluster": cluster, "time": time}
        predictions, y, columns, _ = _inputs.by_name(*_inputs.computed(predictions, y, columns))
        with self._lock:
            self._core.update(_convert.batch(predictions, y, self._classes, self.rows, columns, steps_ahead))
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another accumulator with the same quantities and options."""
        if not isinstance(other, Accumulator):
            raise TypeError(f"only an Accumulator can be merged, not {type(other).__name__}")
        # A copy, so that no thread holds two locks.
        theirs = _core.Accumulator.from_json(other.to_json())
        with self._lock:
            self._core.merge(theirs)
        return self

    @property
    def rows(self) -> int:
        """The number of rows so far."""
        with self._lock:
            return self._core.counts()[0]

    @property
    def left_over(self) -> int:
        """The rows that the SKCE leaves out, because they filled no block of their batch."""
        with self._lock:
            return self._core.counts()[1]

    def _result(self, name: str) -> tuple[str, str]:
        with self._lock:
            stored, text, _ = self._core.result(name)
        warn_of(stored)
        return stored, text

    def estimate(self, name: str) -> Estimate:
        """Return ``ece``, ``mce``, ``skce`` or a score, of all rows so far."""
        return Estimate(*self._result(name.replace("_", "-")))

    def test(self) -> TestResult:
        """Return the block test on all blocks so far."""
        return TestResult(*self._result("test"), None)

    def diagram(self) -> Diagram:
        """Return the reliability diagram of all rows so far, which must be binary after the lens."""
        return Diagram(*self._result("diagram"))

    def to_json(self) -> str:
        """Return the versioned state, which Rust and later releases read too."""
        with self._lock:
            return self._core.to_json()

    @classmethod
    def from_json(cls, stored: str, classes: list[str] | None = None) -> Self:
        """Restore an accumulator. To go on updating it, give ``classes`` again if it had them."""
        restored = cls.__new__(cls)
        restored._core, restored._classes = _core.Accumulator.from_json(stored), classes
        restored._lock = RLock()
        return restored

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(), self._classes)

    def __repr__(self) -> str:
        return f"<Accumulator of {self.rows} rows>"
