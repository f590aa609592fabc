"""How well the headline weighs orders: coverage, width and error, with regression so that only the weights are judged.

Run with ``python -m benchmarks.accuracy.headline [simulated|recorded|nonlinear|cohorts|unrelated ...]``.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.accuracy import headline_studies as studies
from causalorder import analyse_effect, estimate_effect


def measured(study, estimator="regression", **options):
    """The headline beside the answer under the true order. On real data that answer stands for the truth."""
    question = {"treatment": study.treatment, "outcome": study.outcome, "estimator": estimator, **options}
    found = analyse_effect(study.data, scores=study.scores, **question)
    true = estimate_effect(study.data, orders=[*study.adjust, study.treatment, study.outcome], **question)
    truth = true.estimate if study.effect is None else study.effect
    return {
        "covers": found.interval[0] <= truth <= found.interval[1],
        "true covers": true.interval[0] <= truth <= true.interval[1],
        "width": np.ptp(found.interval),
        "true width": np.ptp(true.interval),
        "ratio": np.ptp(found.interval) / np.ptp(true.interval),
        "error": abs(found.estimate - truth),
        "standard errors": abs(found.estimate - true.estimate) / true.sampling_error,
        "converged": found.orders.converged,
    }


def _table(labelled, columns, **options):
    labels, found = zip(*labelled, strict=True)
    frame = pd.DataFrame(Parallel(-1)(delayed(measured)(study, **options) for study in found), labels)
    print("\n| Studies | Number | " + " | ".join(f"{how} {name}" for name, how in columns) + " |")
    print("|---" * (2 + len(columns)) + "|")
    for label, group in frame.groupby(level=0, sort=False):
        figures = " | ".join(f"{group[name].agg(how):.3f}" for name, how in columns)
        print(f"| {label} | {len(group)} | {figures} |", flush=True)


_KNOWN = [
    ("covers", "mean"),
    ("true covers", "mean"),
    ("width", "median"),
    ("true width", "median"),
    ("error", "mean"),
    ("error", "median"),
]


def simulated(seed):
    cases = [(n, answers) for answers in ("noisy", "perfect") for n in (30, 50)]
    labelled = (
        (f"{n} variables, {kind}", studies.simulated(n, seed + k, kind)) for n, kind in cases for k in range(100)
    )
    _table(labelled, [*_KNOWN, ("converged", "mean")])


def recorded(seed):
    _table(((f"{model}, {group}", study) for model, group, study in studies.recorded("linear", seed)), _KNOWN)


def nonlinear(seed):
    labelled = ((f"{model}, {group}", study) for model, group, study in studies.recorded("nonlinear", seed))
    _table(labelled, _KNOWN, estimator="auto", contrast=(0, 1))


def cohorts(seed):
    names = [*studies.COHORT_NAMES, "nhefs_wide", *studies.OTHER_COHORTS]
    labelled = [(name, studies.cohort(name, seed + k)) for name in names for k in range(10)]
    for name in studies.COHORT_NAMES:
        labelled += [("with a block", studies.with_block(studies.cohort(name, seed + k), 15, k)) for k in range(3)]
    for model in ("smollm2-1.7b", "smollm3-3b"):
        labelled += [(model, studies.cohort(name, model)) for name in studies.COHORT_NAMES]
    both = ("mean", "max")
    _table(labelled, [("covers", "mean"), *((name, how) for name in ("standard errors", "ratio") for how in both)])


def unrelated(seed):
    """The same studies with 40 more variables, which are noise and get No both ways, or a stray vote."""
    labelled = []
    for number, (model, group, study) in enumerate(studies.recorded("linear", seed)):
        if (model, group) == ("gpt-4.1-nano", "paper") and number % 4 == 0:
            labelled += [("As they are", study), ("With 40 unrelated", studies.with_unrelated(study, 40, number))]
    _table(labelled, [*_KNOWN, ("width", "mean")])


def main():
    tables = {table.__name__: table for table in (simulated, recorded, nonlinear, cohorts, unrelated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=tables)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    for name in given.tables:
        tables[name](given.first_seed)


if __name__ == "__main__":
    main()
