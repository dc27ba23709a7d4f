import os
import signal

import pytest
from hypothesis import HealthCheck, settings
from support import releases

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["RUST_BACKTRACE"] = "0"  # the reference panics often, and each trace takes long
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")


@pytest.fixture(scope="session", autouse=True)
def private_table_cache(tmp_path_factory):
    os.environ["ISOTOK_CACHE"] = str(tmp_path_factory.mktemp("tables"))


@pytest.fixture(params=["python", "native"])
def engine(request):
    if request.param == "native":
        pytest.importorskip("isotok._kernel", reason="isotok was built without a C++ compiler")
    return request.param


if releases.IS_ALTERED:
    releases.alter()
