"""Fixtures that every part of the suite shares."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from causalorder.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail a test that lacks a program, package or table.")


def skip_as_failure(config, report):
    """Only a skip whose reason starts "This platform" is beyond what installing something would mend."""
    if config.getoption("--forbid-skips") and report.skipped and "This platform" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipping is forbidden here. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return skip_as_failure(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return skip_as_failure(collector.config, (yield))


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data with expected results. Tests that need it skip where it is absent."""
    folder = Path(os.environ.get("CAUSALORDER_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public test data are absent; set CAUSALORDER_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def private_store(tmp_path, monkeypatch):
    """Keep every test out of the user's own answer store."""
    monkeypatch.setenv("CAUSALORDER_STORE", str(tmp_path / "answers.sqlite"))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("order", path, "--json").json``."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
