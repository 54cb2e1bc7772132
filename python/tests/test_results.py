"""Reports, diagrams, and the examples in the docs."""

import doctest
import pickle
import re
import runpy

import pytest
from matplotlib.figure import Figure

import calibrant
import calibrant.dask


def test_report_prints_saves_and_loads(penguins, tmp_path):
    report = calibrant.report(*penguins, by=["<b>", "a&b"] * 50)
    assert report.p_value < 0.05
    assert "Underconfident" in repr(report)
    assert report._repr_html_().startswith("<iframe")
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)
    for name in ["report.html", "report.json"]:
        report.save(tmp_path / name)
    assert "&lt;b&gt;" in (tmp_path / "report.html").read_text()
    assert calibrant.Report.load(tmp_path / "report.json").to_dict() == report.to_dict()
    with pytest.raises(ValueError, match="must end in"):
        report.save(tmp_path / "report.pdf")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "report.json"]


def test_stored_fixtures_open(root):
    assert calibrant.Report.load(root / "tests/fixtures/report-v1.json").n == 100
    assert calibrant.Accumulator.from_json((root / "tests/fixtures/accumulator-v1.json").read_text()).rows == 100


def test_diagrams_draw_their_data(penguins, rng, tmp_path):
    reliability = calibrant.diagram(*penguins)
    ax = reliability.plot(Figure().subplots())
    assert list(ax.lines[-1].get_ydata()) == [entry["frequency"] for entry in reliability.bins]
    pit = calibrant.diagram(calibrant.Normal(0, 1), rng.normal(size=50))
    assert len(pit.plot(Figure().subplots(), curve=True).lines[-1].get_xdata()) == 100
    others = [pit, calibrant.diagram(*penguins, kind="simplex"), calibrant.test(*penguins).null_distribution]
    assert [diagram.kind for diagram in others] == ["pit", "simplex", "null"]
    for diagram in others:
        assert diagram.plot(Figure().subplots()).patches
        diagram.save(tmp_path / "picture.png")
        assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "name", ["", "_functions", "_families", "_accumulator", "_scorer", "_repair", "_watch", "dask"]
)
@pytest.mark.filterwarnings("ignore:.*bins hold one row")
def test_docstring_examples(name):
    result = doctest.testmod(getattr(calibrant, name, calibrant))
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/objects.md", "docs/posterior.md"])
def test_code_in_the_docs(root, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_typed_keywords_follow_the_librarys_table(root):
    source = runpy.run_path(str(root / "python/write_options.py"))["source"]()
    assert source == (root / "python/calibrant/_options.py").read_text(encoding="utf-8")


def test_fields_are_attributes_and_tables_become_frames(penguins):
    report = calibrant.report(*penguins)
    assert report.findings[0].kind == report.findings[0]["kind"] == "underconfident"
    assert report.errors[0].bounds.high == report.to_frame().set_index("key").bounds_high["confidence-ece"]
    assert (report.family, "summary" in dir(report), hasattr(report, "nothing")) == ("categorical", True, False)


def test_too_few_rows_are_told_apart_from_doubtful_input():
    with pytest.warns(calibrant.SmallSampleWarning, match="2 of 2 bins"):
        result = calibrant.estimate([0.25, 0.75], [0, 1], "ece").to_dict()
    assert result["warnings"] == result["cautions"]
