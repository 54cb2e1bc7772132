"""Results. Each wraps the JSON that the command line prints."""

import json
import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from . import _core
from ._records import Record, Table, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXTENDED = {"value", "statistic", "calibration", "remainder", "low", "high", "score", "relative_skill"}


def _with_infinities(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: float(item) if key in _EXTENDED and item in ("inf", "-inf") else item for key, item in fields.items()}


def _write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _suffix(path: str | os.PathLike[str], *allowed: str) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise ValueError(f"the name must end in {' or '.join(allowed)}")
    return suffix


class _Result:
    def __init__(self, stored: str, text: str) -> None:
        self._stored, self._text = stored, text

    @cached_property
    def _fields(self) -> Record:
        return Record(wrapped(self.to_dict()))

    def __getattr__(self, name: str) -> Any:
        """Return any other field of the JSON."""
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def to_dict(self) -> dict[str, Any]:
        """Return every field of the JSON format, with infinity as a float."""
        return dict(json.loads(self._stored, object_hook=_with_infinities))

    def __repr__(self) -> str:
        return self._text


class _Page(_Result, ABC):
    """A result that is a page too."""

    @abstractmethod
    def html(self, title: str = "") -> str:
        """Return one self-contained page. The ``title`` names the data and the model on it."""

    def _forms(self) -> dict[str, Callable[[], str]]:
        return {".html": self.html, ".json": lambda: self._stored, ".txt": lambda: self._text + "\n"}

    def save(self, path: str | os.PathLike[str], *, title: str = "") -> None:
        """Write a ``.html``, ``.json`` or ``.txt`` file, or for a report ``.md``, whole or not at all.

        Only a page takes a ``title``.
        """
        forms: dict[str, Callable[[], str]] = {".html": lambda: self.html(title)} if title else self._forms()
        _write_whole(path, forms[_suffix(path, *forms)]().encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's style apart from the notebook's.
        style = "width: 100%; height: 44rem; border: 0; background: white"
        return f'<iframe title="Calibrant" sandbox style="{style}" srcdoc="{escape(self.html())}"></iframe>'


class Estimate(_Result):
    """A calibration error or a mean score. ``float(estimate)`` is its value."""

    @property
    def value(self) -> float:
        """The estimate."""
        return float(self._fields["value"])

    @property
    def n(self) -> int:
        """The number of rows used."""
        return int(self._fields["n"])

    @property
    def standard_error(self) -> float | None:
        """For scores, block estimates and fitted coefficients."""
        return self._fields.get("standard_error")

    @property
    def bounds(self) -> tuple[float, float] | None:
        """An approximate 95% interval for the true value."""
        span = self._fields.get("bounds")
        return None if span is None else (span["low"], span["high"])

    @property
    def groups(self) -> Table:
        """With ``by=``: the estimate for each ``group``."""
        return Table(self._fields.get("groups", []))

    @property
    def calibrated_range(self) -> tuple[float, float] | None:
        """Where 95% of estimates would fall if these predictions were calibrated."""
        span = self._fields.get("calibrated_range")
        return None if span is None else (span["low"], span["high"])

    def __float__(self) -> float:
        return self.value


class Decomposition(Estimate):
    """A score as value = calibration − resolution + uncertainty + remainder."""

    @property
    def calibration(self) -> float:
        """What recalibrating would gain."""
        return float(self._fields["calibration"])

    @property
    def resolution(self) -> float:
        """What the recalibrated predictions gain over the overall frequencies."""
        return float(self._fields["resolution"])

    @property
    def uncertainty(self) -> float:
        """The score of always predicting the overall frequencies."""
        return float(self._fields["uncertainty"])

    @property
    def remainder(self) -> float:
        """What the variation of predictions within bins adds."""
        return float(self._fields["remainder"])


class Style(TypedDict, total=False):
    """How the library draws a diagram."""

    deviation: bool
    """Draw observed minus predicted."""
    stretch: bool
    """Spread out probabilities near 1."""
    size: str
    """On paper, such as ``"90x100mm"`` or ``"3.5x4in"``."""
    title: str
    x_label: str
    y_label: str


def _drawn(stored: str, form: str, style: Style) -> bytes:
    if unknown := sorted(style.keys() - Style.__optional_keys__):
        raise TypeError(f"a picture takes no {unknown[0]}=; it takes {', '.join(Style.__annotations__)}")
    if not isinstance(style.get("size") or "", str):
        raise TypeError('size= is text with its unit, such as "90x100mm" or "3.5x4in"')
    texts = [style.get("size"), style.get("title"), style.get("x_label"), style.get("y_label")]
    return _core.render_figure(stored, form, style.get("deviation", False), style.get("stretch", False), texts)


class Diagram(_Result):
    """A diagram's data, which can be drawn by the library or on a matplotlib axis."""

    def __init__(self, stored: str, text: str, picture: str | None = None) -> None:
        super().__init__(stored, text)
        #: With ``by=``, each subgroup gets a panel.
        self._picture = picture or stored

    @classmethod
    def _from_json(cls, stored: str) -> Self:
        return cls(stored, _drawn(stored, "text", {}).decode())

    @property
    def kind(self) -> str:
        """One of ``reliability``, ``simplex``, ``pit``, ``null`` and ``chart``, whose ``key`` tells which."""
        return str(self._fields["kind"])

    @property
    def bins(self) -> Table:
        """The bins. A null distribution's are in ``to_dict``."""
        return Table(self._fields.get("bins", []))

    def svg(self, **style: Unpack[Style]) -> str:
        """Return the picture, in the style that :meth:`save` takes."""
        return _drawn(self._picture, "svg", style).decode()

    def save(self, path: str | os.PathLike[str], **style: Unpack[Style]) -> None:
        """Write a ``.svg``, ``.png`` or ``.pdf`` file, whole or not at all.

        It takes a ``size`` such as ``"90x100mm"``, a ``title``, an ``x_label`` and a ``y_label``. ``deviation`` draws
        observed minus predicted, and ``stretch`` spreads out probabilities near 1.
        """
        _write_whole(path, _drawn(self._picture, _suffix(path, ".svg", ".png", ".pdf")[1:], style))

    def plot(
        self, ax: "Axes | None" = None, *, deviation: bool = False, curve: bool = False, label: str | None = None
    ) -> "Axes":
        """Draw on a matplotlib axis, by default the current one.

        For a PIT diagram, ``curve`` draws the quantile-calibration curve in place of the histogram.
        With a ``label``, only the calibration curve is drawn, in a colour of its own, so that models can be overlaid.
        """
        from ._matplotlib import draw

        return draw(
            json.loads(self._picture, object_hook=_with_infinities), ax, deviation=deviation, curve=curve, label=label
        )

    def _repr_svg_(self) -> str:
        return self.svg()


class _Verdict(_Result):
    @property
    def p_value(self) -> float:
        """The p-value of the hypothesis that the predictions are calibrated."""
        return float(self._fields["p_value"])

    @property
    def n(self) -> int:
        """The number of rows used."""
        return int(self._fields["n"])

    @property
    def findings(self) -> Table:
        """What the exact test found wrong, each with its ``kind``, ``text`` and ``p_value``."""
        return Table(self._fields.get("findings", []))


class TestResult(_Verdict):
    """The result of any test."""

    __test__ = False

    def __init__(self, stored: str, text: str, null: str | None) -> None:
        super().__init__(stored, text)
        self._null = null

    @property
    def statistic(self) -> float:
        """The test statistic."""
        return float(self._fields["statistic"])

    @property
    def null_distribution(self) -> Diagram | None:
        """For a test that resamples: the statistic under calibration, with the observed value."""
        return None if self._null is None else Diagram._from_json(self._null)


class Report(_Verdict, _Page):
    """The verdict, the size of the errors, and where they lie. Notebooks show it as a page."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a report that was saved as JSON, here or by the command line."""
        stored = Path(path).read_text(encoding="utf-8")
        return cls(stored, _core.render_report(stored, "")[0])

    @property
    def conclusion(self) -> str | None:
        """``rejected``, ``not-rejected``, or ``cannot-tell`` where even a gross fault could hardly have shown."""
        return self._fields.get("conclusion")

    @property
    def verdict(self) -> str:
        """The verdict in a sentence."""
        return str(self._fields["verdict"])

    @property
    def errors(self) -> Table:
        """The calibration errors, each with its ``key``, ``value``, ``bounds`` and ``calibrated_range``."""
        return Table(self._fields["errors"])

    @property
    def scores(self) -> Table:
        """The proper scores, as losses."""
        return Table(self._fields["scores"])

    @property
    def coverage(self) -> Table:
        """On the real line: how many outcomes the central intervals hold."""
        return Table(self._fields["coverage"])

    @property
    def groups(self) -> Table:
        """The subgroups of ``by``, the rejected ones first."""
        return Table(self._fields["groups"])

    def to_frame(self) -> Any:
        """Return the errors, scores and measures as one pandas data frame."""
        return Table([*self.errors, *self.scores, *self.measures.values()]).to_frame()

    @property
    def decision(self) -> str | None:
        """With ``tolerance=``: ``within``, ``beyond`` or ``undecided``."""
        return self._fields.get("decision")

    @property
    def measures(self) -> dict[str, Record]:
        """Totals, coefficients and skill by their keys, such as ``slope``, each with its ``value``."""
        return {measure["key"]: measure for measure in self._fields.get("measures", [])}

    def group_table(self) -> str:
        """Return all subgroups of ``by`` as text, with their rows, events, scores and coverage."""
        return _core.render_report(self._stored, "")[2]

    @property
    def subgroup_p_value(self) -> float | None:
        """The smallest adjusted p-value of any subgroup of ``by``, for a gate that covers them too."""
        return min((float(group["p_value"]) for group in self._fields["groups"]), default=None)

    @property
    def figures(self) -> list[Diagram]:
        """The diagrams that suit the family. The first shows the first finding."""
        return [Diagram._from_json(json.dumps(figure)) for figure in json.loads(self._stored)["figures"]]

    def html(self, title: str = "") -> str:
        """Return one self-contained page. The ``title`` names the data and the model on it."""
        return _core.render_report(self._stored, title)[1]

    def markdown(self) -> str:
        """Return what the page says, for a pull request or a model card."""
        return _core.render_report(self._stored, "")[3]

    def _forms(self) -> dict[str, Callable[[], str]]:
        return super()._forms() | {".md": lambda: self.markdown() + "\n"}
