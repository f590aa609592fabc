"""Decoding, limits, and writes that never lose a file."""

import os
import subprocess
import sys

import pytest

from causalorder import InputError, io
from causalorder.io.files import check_outputs, read_text, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "±", "a,µg “q” €\n", "größe;Körpergröße in kg/m²\r\n"])
def test_short_texts_are_decoded_exactly(tmp_path, text, encoding):
    (tmp_path / "note.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "note.txt") == text


@pytest.mark.parametrize("read", [io.read_table, io.read_variables, io.read_scores, io.read_knowledge, io.read_graph])
def test_absent_and_oversized_files_are_refused(tmp_path, read):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path)
    with (tmp_path / "huge.csv").open("wb") as hollow:
        hollow.truncate(5 * 10**9)
    with pytest.raises(InputError, match="5,000 MB and the limit"):
        read(tmp_path / "huge.csv")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "out.txt").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "out.txt", "new")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out.txt": "old"}


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, "é")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, "é".encode(), 0o600)


def test_an_output_is_never_an_input_by_any_name(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    (tmp_path / "soft.csv").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data)
    for name in ("data.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/data.csv"):
        with pytest.raises(InputError, match="also an input"):
            check_outputs([None, tmp_path / name], [None, data])
    with pytest.raises(InputError, match="also another output"):
        check_outputs([tmp_path / "new.csv"] * 2, [])
    with pytest.raises(InputError, match="does not exist"):
        check_outputs([tmp_path / "absent" / "new.csv"], [])


def test_reading_scores_loads_no_other_format(tmp_path):
    (tmp_path / "scores.csv").write_text(",a,b\na,0,1\nb,0,0\n")
    script = "import sys; from causalorder import io; io.read_scores(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "scores.csv"], text=True).split()
    assert not {"networkx", "openpyxl", "python_calamine", "pyreadstat", "scipy"} & set(loaded)
