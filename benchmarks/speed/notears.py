"""NOTEARS and its command, beside gcastle and DAGMA."""

import logging
import tempfile
from importlib import import_module
from pathlib import Path

import causalorder as co
from benchmarks.accuracy.joint import dag_errors, dagma, gcastle, linear_truth, raw_truth
from benchmarks.harness import Row, command, timed
from benchmarks.speed.pc import covariance

PEERS = {"gcastle": (gcastle, "castle.algorithms"), "DAGMA": (dagma, "dagma.linear")}


def ours(variables):
    data, learner = raw_truth(variables, 0).data, co.NOTEARS(standardize=False)
    learner.fit(raw_truth(5, 0).data)
    return lambda: learner.fit(data).adjacency_matrix_.to_numpy()


def peer(name, variables):
    fit, module = PEERS[name]
    import_module(module)
    logging.disable(logging.INFO)
    data = raw_truth(variables, 0).data
    return lambda: fit(data)


def standardised(variables, rows):
    data = linear_truth(variables, 0, rows).data
    co.NOTEARS().fit(raw_truth(5, 0).data)
    return lambda: co.NOTEARS().fit(data).converged_


def _raw(variables, mine, name, cutoff, growth=None):
    theirs, truth = timed(peer, name, variables, cutoff=cutoff), raw_truth(variables, 0)
    note = f"SHD {dag_errors(mine.value, truth)}"
    note += "" if theirs.cut_off else f" against {dag_errors(theirs.value, truth)}"
    return Row("NOTEARS, raw", f"{variables} variables, 1,000 rows", mine, name, theirs, growth, note)


def rows():
    small, medium, large = timed(ours, 20, repeats=3), timed(ours, 50, repeats=3), timed(ours, 200)
    yield _raw(20, small, "DAGMA", 30, large.seconds / small.seconds)
    yield _raw(50, medium, "DAGMA", 30)
    yield _raw(50, medium, "gcastle", max(60, 60 * medium.seconds))
    yield Row(
        "NOTEARS, raw", "200 variables, 1,000 rows", large, note=f"SHD {dag_errors(large.value, raw_truth(200, 0))}"
    )
    yield Row("NOTEARS", "200 variables, 1,000 rows", timed(standardised, 200, 1000))
    million, one_covariance = timed(standardised, 50, 10**6, repeats=3), timed(covariance, 50, 10**6, repeats=3)
    yield Row("NOTEARS", "50 variables, 1,000,000 rows", million, "numpy.cov alone", one_covariance)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for variables in (10, 100):
            linear_truth(variables, 0).data.to_csv(path, index=False)
            mine = command("discover", path, "--method", "notears", "--json")
            yield Row("`discover --method notears`", f"{variables} variables, 1,000 rows", mine)
