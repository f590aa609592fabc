"""The manual's examples run, page by page in an empty folder, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(python|sh)\n(.*?)^```", re.M | re.S)


def examples(page):
    return [(language, code) for skipped, language, code in BLOCK.findall(page.read_text("utf-8")) if not skipped]


def with_marks(page):
    return pytest.param(page, id=page.name, marks=[pytest.mark.local] * (page.name == "circuits.md"))


@pytest.mark.parametrize("page", [with_marks(page) for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("text/html" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ()))


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
