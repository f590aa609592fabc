"""From the `test=` setting to a test, including one that the user wrote."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data.table import DataTable
from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.discovery.independence.fisher_z import FisherZ
from causalorder.discovery.independence.g_squared import MOST_LEVELS, GSquared
from causalorder.discovery.independence.kernel import Kernel
from causalorder.discovery.independence.mixed import Mixed
from causalorder.discovery.independence.oracle import Oracle
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.names import require_known

UserTest = Callable[[pd.DataFrame, str, str, tuple[str, ...]], float | None]
TestSetting = str | CausalGraph | UserTest

_NAMED: dict[str, Callable[[DataTable], IndependenceTest]] = {
    test.name: test for test in (FisherZ, GSquared, Mixed, Kernel)
}


def chosen_test(test: TestSetting, table: DataTable) -> IndependenceTest:
    """The test that `test` names. "auto" follows the column types."""
    if isinstance(test, CausalGraph):
        return Oracle(test, table.names)
    if callable(test):
        return Custom(test, table)
    if not isinstance(test, str):
        raise InputError(f"test must be a name, a function or a CausalGraph, not {type(test).__name__}.")
    require_known([test], ["auto", *_NAMED], "The test", "the list of tests")
    if test == "auto":
        test = "g-squared" if table.discrete.all() else "mixed" if table.discrete.any() else "fisher-z"
    for name, kind in table.types.items():
        if test == "g-squared" and kind == "continuous":
            raise InputError(f"The g-squared test needs categories and {name!r} is continuous; use the mixed test.")
        if test == "fisher-z" and len(labels := table.labels.get(name, {})) > 2 and not _are_numbers(table, name):
            raise InputError(
                f"The fisher-z test needs numbers and {name!r} has {len(labels)} categories; use the mixed test."
            )
        if test != "fisher-z" and len(labels := table.labels.get(name, {})) > MOST_LEVELS:
            raise InputError(
                f"The column {name!r} has {len(labels):,} categories and the limit is {MOST_LEVELS}; "
                "merge some, or leave it out."
            )
    return _NAMED[test](table)


def _are_numbers(table: DataTable, name: str) -> bool:
    return all(number == label for number, label in table.labels.get(name, {}).items())


class Custom(IndependenceTest):
    """Calls ``function(data, x, y, given)``. `data` has those columns alone, and the rows that are complete in them."""

    name = "custom"

    def __init__(self, function: UserTest, table: DataTable) -> None:
        self._function = function
        self._table = table
        self._columns = {
            name: table.numbers(name)
            if _are_numbers(table, name)
            else pd.Categorical.from_codes(table.codes(name), pd.Index(table.levels(name)))
            for name in table.names
        }

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        return np.array([self._p_value(question) for question in questions.tolist()], dtype=np.float64)

    def _p_value(self, question: list[int]) -> float:
        x, y, *given = names = [self._table.names[j] for j in sorted(question[:2]) + question[2:]]
        data = pd.DataFrame({name: self._columns[name] for name in names})
        answer = self._function(data.dropna() if self._table.missing else data, x, y, tuple(given))
        if answer is None:
            return np.nan
        if isinstance(answer, bool) or not isinstance(answer, int | float | np.number) or answer < 0 or answer > 1:
            raise InputError(
                f"The test gave {answer!r} for {x!r} and {y!r}; return a p-value, or None if there is none."
            )
        return float(answer)
