import gc
import os

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    phases=[Phase.explicit, Phase.generate],  # the thorough profile shrinks
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough",
    settings.get_profile("quick"),
    phases=list(Phase),
    derandomize=False,
    max_examples=3000,
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Compiled programs stay out of the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _collector_on():
    """A command turns the collector off, as it expects to exit."""
    yield
    gc.enable()


def pytest_collection_finish():
    """The tests and their tables stay to the end, so no collection need go over them again."""
    gc.freeze()


def pytest_addoption(parser):
    parser.addoption(
        "--record", action="store_true", help="write the expected files in tests/cases again"
    )
