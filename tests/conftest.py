import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    folder = os.environ.get("INTEREST_TASKS_TEST_DATA")
    if not folder:
        pytest.skip("INTEREST_TASKS_TEST_DATA does not name a folder of outside data")
    return Path(folder)
