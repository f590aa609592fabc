"""A way to put text in a file that property tests can share between examples."""

import pytest


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="session")
def saved(folder):
    """Write text to a file, and give its path."""

    def save(text, name="file.csv"):
        (folder / name).write_bytes(text.encode())
        return folder / name

    return save
