"""An alarm that stays valid however often one looks."""

import json
import os
from pathlib import Path
from threading import Lock
from typing import Any, Self, Unpack

from . import _convert, _core
from ._convert import Outcomes, Predictions
from ._messages import warn_of
from ._options import MonitorOptions
from ._records import Record
from ._results import Diagram, _Page, _write_whole


class Status(_Page):
    """What a ``Watch`` has seen so far."""

    @property
    def n(self) -> int:
        """The number of rows so far."""
        return int(self._fields["n"])

    @property
    def alarm_row(self) -> int | None:
        """The row, from 1, of the first alarm at level 0.05."""
        return self._fields.get("alarm_row")

    @property
    def alarm(self) -> Record | None:
        """The fault's ``kind``, ``text``, ``size`` and ``group``, and about the row that it began at, ``since_row``."""
        return self._fields.get("alarm")

    @property
    def evidence(self) -> float:
        """The evidence against calibration now. The alarm is at 20."""
        return float(self._fields["evidence"])

    @property
    def figure(self) -> Diagram:
        """The evidence over the rows."""
        return Diagram._from_json(json.dumps(self._fields["figure"]))

    def html(self, title: str = "") -> str:
        """Return one self-contained page, with the evidence and the error over time for each group."""
        return _core.status_page(self._stored, title)


class Watch:
    """Takes predictions batch after batch, in the order of time. It can be pickled, saved and loaded.

    The keywords, such as ``steps_ahead=``, ``lens=`` and ``tolerance=``, hold for every batch.
    Threads may share a watch: their batches count in the order of arrival.

    >>> Watch().update([0.9] * 60, [0, 1] * 30).alarm["kind"]
    'biased-up'
    """

    def __init__(self, **options: Unpack[MonitorOptions]) -> None:
        self._options = options
        self._state: str | None = None
        self._lock = Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Unpack[MonitorOptions]) -> Self:
        """Go on from a state that was saved here or by the command line, with the same keywords."""
        watch = cls(**options)
        watch._state = _core.watch(Path(path).read_text(encoding="utf-8"), None, {}, 0)[0]
        return watch

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state as versioned JSON, whole or not at all."""
        _write_whole(path, _core.watch(self._state, None, {}, 0)[0].encode())

    def update(self, predictions: Predictions, y: Outcomes, **options: Unpack[MonitorOptions]) -> Status:
        """Add a batch, with its ``time=`` if it has one. One that fails, or was fed before, changes nothing."""
        arguments = _convert.call(predictions, y, {**self._options, **options})
        with self._lock:
            state, (stored, text, _) = _core.watch(self._state, *arguments)
            warn_of(stored)
            self._state = state
        return Status(stored, text)

    @property
    def status(self) -> Status:
        """What the rows so far say."""
        return Status(*_core.watch(self._state, None, {}, 0)[1][:2])
