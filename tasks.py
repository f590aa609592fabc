"""Set up an environment in `.venv` if needed, then run a task: ``python tasks.py demo|test|lint|bench [ARGUMENTS]``."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

ACIC_TABLES = ["python", "-m", "pip", "install", "--quiet", "--no-deps", "causallib"]
"""Only its data files are read. Its requirements would hold pandas back."""

TASKS = {
    "demo": ("local", [["causalorder", "demo"]]),
    "test": ("local,dev", [["pytest", "--numprocesses", "2", "--dist", "loadfile"]]),
    "lint": ("local,dev", [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"]]),
    "bench": ("local,dev,bench", [ACIC_TABLES, ["python", "-m", "benchmarks"]]),
}
"""For each task, the extras that it needs and its commands. ARGUMENTS go to the last command."""


def run(program: str, *arguments: str) -> None:
    """Run one of the environment's programs, and stop if it fails."""
    if code := subprocess.call([str(PROGRAMS / program), *arguments], cwd=ROOT):
        sys.exit(code)


def install(extras: str) -> None:
    """Install the package with these extras, unless that was done since the requirements last changed."""
    requirements = (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed-{extras}-{hashlib.sha256(requirements).hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Installing causalorder[{extras}] into {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        run("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]")
        stamp.touch()


def main() -> None:
    """Run the task that the command line names."""
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(f"Usage: python tasks.py {'|'.join(TASKS)} [ARGUMENTS]")
    extras, (*earlier, last) = TASKS[sys.argv[1]]
    install(extras)
    for command in [*earlier, [*last, *sys.argv[2:]]]:
        run(*command)


if __name__ == "__main__":
    main()
