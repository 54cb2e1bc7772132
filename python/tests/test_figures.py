"""Pictures for a paper, by the library and on a matplotlib axis."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import calibrant


@pytest.fixture
def risks(rng):
    p = rng.uniform(0.05, 0.95, 600)
    return p, rng.uniform(size=600) < p**2


def test_size_labels_and_format_can_be_chosen(risks, tmp_path):
    diagram = calibrant.diagram(*risks, kind="spline")
    picture = diagram.svg(size="9x11cm", title="A & B", x_label="Risk", y_label="Seen")
    assert all(text in picture for text in ['width="90mm" height="110mm"', ">A &amp; B<", ">Risk<", ">Seen<", ">AUC<"])
    diagram.save(tmp_path / "figure.pdf", size="3x4in")
    assert b"/MediaBox [0 0 216 288]" in (tmp_path / "figure.pdf").read_bytes()
    for style, error in [({"size": "9x11"}, ValueError), ({"size": (3, 4)}, TypeError), ({"xlabel": "a"}, TypeError)]:
        with pytest.raises(error, match=r"size|xlabel"):
            diagram.svg(**style)


def test_a_page_takes_a_title(risks, tmp_path):
    p, y = risks
    for result in [calibrant.report(p, y), calibrant.compare({"old": p, "new": p**2}, y, "brier")]:
        result.save(tmp_path / "page.html", title="<ward 3>")
        assert (tmp_path / "page.html").read_text().count("&lt;ward 3&gt;") == 2
        with pytest.raises(ValueError, match="html"):
            result.save(tmp_path / "page.json", title="ward 3")


def test_a_ranking_has_the_calibration_figure_and_the_decision_curves(risks):
    p, y = risks
    curves, benefits = calibrant.compare({"old": p, "new": p**2}, y, "brier").figures
    assert ([row[0] for row in curves.table], benefits.key) == (["", "new", "old"], "decision")
    assert "Slope" in curves.plot(Figure().subplots()).artists[0].txt.get_text()


def test_matplotlib_gives_each_subgroup_a_panel(risks):
    ax = calibrant.diagram(*risks, by=["high", "low", "medium"] * 200).plot(Figure().subplots())
    assert [part.get_title() for part in ax.child_axes] == ["low", "medium", "high"]


def test_matplotlib_joins_no_bins_of_one_row():
    ax = calibrant.diagram([0.1] * 6 + [0.5] + [0.9] * 6, [0] * 6 + [1] * 7).plot(Figure().subplots())
    np.testing.assert_array_equal(ax.lines[-2].get_ydata(), [0, np.nan, 1])
