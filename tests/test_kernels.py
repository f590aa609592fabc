"""Every kernel also runs as plain Python, where an index out of bounds is an error, and gives the same results."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalorder as co
from causalorder.discovery.search import insertion
from causalorder.orders import BestOrders
from causalorder.orders.likelihood import Likelihood
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Problem
from causalorder.scoring.parents import ParentScore
from causalorder.simulate import random_dag, simulate

ROOT = Path(__file__).parents[1]


def results():
    """Small jobs that between them reach every kernel."""
    names = [f"v{i}" for i in range(9)]
    votes = pd.DataFrame(np.random.default_rng(0).integers(0, 6, (9, 9)), names, names)
    best = BestOrders(Problem.of(votes, None), None, limits=Limits(plain_component=2))
    wide = simulate(random_dag(18, 1), 100).data
    data = simulate(random_dag(4, 1.2), 100, mechanism="nonlinear").data
    mixed = data.assign(X1=data.X1 > 0, X2=data.X2 > 0)
    with_blanks = mixed.mask(np.eye(100, 4, dtype=bool))
    sparse = pd.DataFrame(
        np.random.default_rng(0).integers(5, size=(100, 1)) + (np.arange(400).reshape(100, 4) % 7 == 0)
    )
    fits = [
        co.PC(0.9, time_limit=None).fit(sparse),
        co.OrderSearch(linear=True, effort=0.1, time_limit=None).fit(wide),
        co.OrderSearch(time_limit=None).fit(mixed),
        co.NOTEARS(time_limit=None).fit(data),
        *(
            co.PC(0.2, time_limit=None).fit(table)
            for table in (data, data > 0, with_blanks, data.mask(np.eye(100, 4) > 0))
        ),
    ]
    tables = Likelihood.of(ParentScore.of(data, list(data)), [np.delete(np.arange(4), v) for v in range(4)])
    tables.sweep(np.zeros((4, 4)), 0.1, order := np.arange(4), 20, np.random.default_rng(0))
    return [best.to_dict(), order.tolist(), *([str(edge) for edge in fit.causal_graph_.edges] for fit in fits)]


def plain_results():
    """`results`, and the kernels that they never called."""
    called = set()
    sys.setprofile(lambda frame, event, _: called.add((Path(frame.f_code.co_filename).name, frame.f_code.co_name)))
    found = results()
    sys.setprofile(None)
    kernels = {
        (path.name, piece.split("(")[0])
        for path in Path(insertion.__file__).parents[2].rglob("*.py")
        for piece in path.read_text("utf-8").split("@kernel\ndef ")[1:]
    }
    return {"results": found, "kernels": len(kernels), "missed": sorted(kernels - called)}


@pytest.fixture(scope="module")
def plain():
    script = "import json, tests.test_kernels as here; print(json.dumps(here.plain_results()))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment))


def test_every_kernel_is_reached(plain):
    assert plain["kernels"] > 25 and plain["missed"] == []


def test_compiling_changes_no_result(plain):
    assert plain["results"] == results()
