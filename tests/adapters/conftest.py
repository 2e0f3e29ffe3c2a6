import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


@pytest.fixture(scope="package")
def processes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool
