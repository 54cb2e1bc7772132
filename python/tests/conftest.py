import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def program():
    """Run the program that `cargo build` made, or $CALIBRANT, and return what it prints."""
    path = os.environ.get("CALIBRANT", ROOT / "target/debug/calibrant")
    return lambda *arguments: subprocess.run([path, *arguments], stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture
def penguins():
    table = pd.read_csv(ROOT / "data/penguins/predictions.csv", float_precision="round_trip")
    return table.drop(columns="species"), table["species"]


@pytest.fixture
def rng():
    return np.random.default_rng(1)
