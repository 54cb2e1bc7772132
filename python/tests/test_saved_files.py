"""The program reads what NumPy, pandas and Arrow really write."""

import json

import numpy as np
import pandas as pd
import pytest

PROBS, LABELS = np.array([[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.25, 0.625, 0.125]]), np.array([0, 1, 0])
NAMES = np.array(["cat", "dog", "fox"])
FRAME = pd.DataFrame(PROBS, columns=NAMES, index=[7, 3, 5]).assign(y=NAMES[LABELS])
BRIER = 1.4375 / 3


@pytest.fixture
def brier(program):
    return lambda *flags: json.loads(program("estimate", "brier", "--json", *flags))["value"]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", ">f8"])
def test_probabilities_in_npz(brier, tmp_path, save, order, dtype):
    save(tmp_path / "a.npz", probs=PROBS.astype(dtype, order=order), y=LABELS)
    assert brier(tmp_path / "a.npz", "--target=y") == pytest.approx(BRIER)


@pytest.mark.parametrize(
    "labels",
    [
        *(LABELS.astype(dtype) for dtype in ["i1", "u1", "i2", ">u2", "i4", "u4", ">i8", "u8", "f4", "?", "U1", "S1"]),
        LABELS[:, None],
        np.eye(3, dtype=bool)[LABELS],
    ],
)
def test_labels_in_npy(brier, tmp_path, labels):
    np.save(tmp_path / "p.npy", PROBS)
    np.save(tmp_path / "y.npy", labels)
    assert brier(tmp_path / "p.npy", "--targets-file", tmp_path / "y.npy") == pytest.approx(BRIER)


@pytest.mark.parametrize("compression", [None, "snappy", "gzip", "zstd", "lz4", "brotli"])
@pytest.mark.parametrize("dtypes", [{}, {"y": "category", "cat": "float32", "dog": "float16"}])
def test_parquet(brier, tmp_path, compression, dtypes):
    FRAME.astype(dtypes).to_parquet(tmp_path / "a.parquet", compression=compression, row_group_size=2)
    assert brier(tmp_path / "a.parquet", "--target=y") == pytest.approx(BRIER)


def test_parquet_lists(brier, tmp_path):
    pd.DataFrame({"probs": list(PROBS), "y": LABELS}).to_parquet(tmp_path / "a.parquet")
    assert brier(tmp_path / "a.parquet", "--target=y") == pytest.approx(BRIER)


@pytest.mark.parametrize(
    "settings", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"sep": "\t", "encoding": "utf-16"}]
)
def test_csv_from_pandas(brier, tmp_path, settings):
    FRAME.to_csv(tmp_path / "a.csv", **settings)
    assert brier(tmp_path / "a.csv", "--target=y") == pytest.approx(BRIER)


def test_text_from_numpy(brier, tmp_path):
    np.savetxt(tmp_path / "a.txt", np.column_stack([PROBS, LABELS]), header="cat dog fox y")
    assert brier(tmp_path / "a.txt", "--target=y") == pytest.approx(BRIER)
