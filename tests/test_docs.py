"""The manual's examples run, page by page in an empty folder, and its links lead somewhere."""

import re

import nbclient
import nbformat
import pytest

from tests.manual import PAGES, ROOT, page_case, run_in, runnable

EXAMPLES = {page.name: found for page in PAGES if (found := runnable(page.read_text("utf-8")))}


@pytest.mark.parametrize("examples", [page_case(*page) for page in EXAMPLES.items()])
def test_examples_run(examples, tmp_path, monkeypatch):
    run_in(tmp_path, examples, monkeypatch)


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
