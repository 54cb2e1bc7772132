from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def penguins():
    table = pd.read_csv(ROOT / "data/penguins/predictions.csv", float_precision="round_trip")
    return table.drop(columns="species"), table["species"]


@pytest.fixture
def rng():
    return np.random.default_rng(1)
