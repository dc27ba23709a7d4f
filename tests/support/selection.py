"""Which tests run: the quick ones, with --slow all, and with --rest those not yet passed."""

import re

import pytest

_PASSED = "isotok/passed"
# The only reasons for which a test may skip under --rest, where every library is installed.
ALLOWED_SKIPS = [
    "elsewhere the files are read-only",  # a test for Windows, which .ci/windows runs
    "another model has the same stages",  # and is tested in its place
    "a string of Swift cannot hold one",  # a lone surrogate, with --swift
]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take long")
    parser.addoption("--swift", action="store_true", help="also run the tests that need `swift`")
    parser.addoption(
        "--rest",
        action="store_true",
        help="run all tests that the last run without this flag did not pass; a skip fails",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: it takes long, and runs only with --slow or --rest")
    config.addinivalue_line("markers", "swift: it runs only with --swift")
    config.pluginmanager.register(_Outcomes(config))


def pytest_collection_modifyitems(config, items):
    if config.option.rest:
        passed = set(config.cache.get(_PASSED, []))
        left_out = {item for item in items if item.nodeid in passed}
    else:
        left_out = {i for i in items if i.get_closest_marker("slow") and not config.option.slow}
    left_out |= {i for i in items if i.get_closest_marker("swift") and not config.option.swift}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


class _Outcomes:
    def __init__(self, config):
        self._config, self._passed = config, []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        return self._without_skips((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        return self._without_skips((yield))

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self._passed.append(report.nodeid)

    def pytest_sessionfinish(self):
        config = self._config
        if hasattr(config, "cache") and not (config.option.rest or hasattr(config, "workerinput")):
            config.cache.set(_PASSED, self._passed)

    def _without_skips(self, report):
        if self._config.option.rest and report.skipped and not hasattr(report, "wasxfail"):
            reason = report.longrepr[2]
            if not any(re.search(allowed, reason) for allowed in ALLOWED_SKIPS):
                report.outcome, report.longrepr = "failed", f"{reason}: not in ALLOWED_SKIPS"
        return report
