"""Finding and running the examples in a page of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(python|sh)\n(.*?)^```", re.M | re.S)


class Example(NamedTuple):
    language: str
    code: str
    needs_a_large_model: bool


def examples_in(text):
    return [Example(language, code, bool(marked)) for marked, language, code in _BLOCK.findall(text)]


def runnable(text):
    return [example for example in examples_in(text) if not example.needs_a_large_model]


def page_case(name, examples):
    """A test's parameter for one page."""
    return pytest.param(examples, id=name, marks=[pytest.mark.local] if name == "circuits.md" else [])


def run_in(folder, examples, monkeypatch):
    """Run one page's examples in turn, as a reader would."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "__main__"}
    for example in examples:
        if example.language == "python":
            exec(compile(example.code, "<manual>", "exec"), names)
        else:
            done = subprocess.run(["bash", "-e", "-c", example.code], capture_output=True, text=True)
            assert done.returncode == 0, f"{example.code}\n{done.stderr}"
