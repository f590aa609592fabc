"""Numbers that stand for "unknown" stop the run, and ordinary numbers do not."""

import numpy as np
import pytest
from pytest import approx

from causalorder import InputError
from tests.effects.studies import effect_of, study

RNG = np.random.default_rng(0)
AGES, SCALE = RNG.integers(18, 91, 600), RNG.integers(0, 21, 600)


def with_codes(column, values, codes, rows):
    data = study().assign(**{column: values})
    data.loc[: rows - 1, column] = np.resize(codes, rows)
    return data


@pytest.mark.parametrize(
    ("column", "values", "codes", "rows"),
    [
        ("b", AGES, [9999], 1),
        ("b", AGES, [777], 6),
        ("b", AGES, [-1], 20),
        ("b", SCALE, [-9], 60),
        ("b", RNG.normal(25, 4, 600), [99.9], 5),
        ("y", RNG.integers(1, 3, 600), [7, 9], 12),
        ("y", RNG.integers(0, 2, 600), [99], 1),
        ("y", 1 * (RNG.random(600) < 0.02), [9], 12),
        ("y", RNG.integers(0, 2, 600), [-1], 30),
        ("b", SCALE, [-1], 60),
        ("t", RNG.integers(0, 2, 600), [9], 4),
    ],
)
def test_a_code_stops_the_run_and_both_ways_on_work(column, values, codes, rows):
    data = with_codes(column, values, codes, rows)
    with pytest.raises(InputError, match=f"'{column}' holds {codes[0]}.*missing_codes=.*keep_values="):
        effect_of(data)
    blanked, complete = effect_of(data, missing_codes={column: codes}), effect_of(data[rows:])
    assert blanked.interval == approx(complete.interval) and blanked.measure == complete.measure
    assert effect_of(data, keep_values={column: codes}).rows_used == 600


@pytest.mark.parametrize(
    ("values", "extreme"),
    [(AGES, 99), (RNG.poisson(1.2, 600).clip(0, 5), 7), (RNG.integers(0, 2, 600), -1), (RNG.normal(0, 4, 600), -9)],
)
def test_an_ordinary_extreme_is_a_number(values, extreme):
    assert effect_of(with_codes("b", values, [extreme], 2)).rows_used == 600


def test_every_column_is_named_at_once():
    with pytest.raises(InputError, match=r"missing_codes=\{'a': \[-99\], 'b': \[999\]\}"):
        effect_of(with_codes("b", AGES, [999], 3).assign(a=lambda data: data.a.mask(data.w < 0.4, -99)))


def test_the_command_names_its_own_options(cli, tmp_path):
    with_codes("b", AGES, [999], 3).to_csv(tmp_path / "data.csv", index=False)
    command = ["effect", tmp_path / "data.csv", "--treatment=t", "--outcome=y", "--adjust=a,b", "--json"]
    stopped = cli(*command)
    assert stopped.code == 1 and "--missing-code b=999" in stopped.err and "--keep-value b=999" in stopped.err
    assert cli(*command, "--missing-code", "b=999").json["rows_used"] == 597
    assert cli(*command, "--keep-value", "b=999").json["rows_used"] == 600
