import os
import signal
from pathlib import Path

import duckdb
import pytest
from hypothesis import HealthCheck, settings

from tests.engines import engine, postgres, spark  # noqa: F401 (fixtures)

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def put(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def data():
    """The folder of larger data sets."""
    if not os.environ.get("SQLNB_DATA"):
        pytest.skip("needs the data folder named by SQLNB_DATA (see fixtures/README.md)")
    return Path(os.environ["SQLNB_DATA"])
