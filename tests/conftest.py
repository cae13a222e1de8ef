from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def golden():
    """Read a table of reference outputs by name."""
    return lambda name: pd.read_csv(next((Path(__file__).parent / "golden").glob(f"{name}.csv*")))


@pytest.fixture(scope="session")
def public_data():
    """The folder of real data sets and format samples beside the checkout. Tests that use it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no folder of public data beside the checkout")
    return folder
