"""What a newcomer is told about an event, a misspelt name and a wrong option."""

import numpy as np
import pandas as pd
import pytest

from causalorder import InputError, Knowledge, estimate_effect, io
from causalorder.effects import analyse_effect
from causalorder.report.pages.effects import EffectView

QUESTION = {"treatment": "t", "outcome": "y"}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"height": rng.normal(170, 8, 400), "t": rng.integers(0, 2, 400), "y": rng.integers(0, 2, 400)})


def effect_of(data, **options):
    return estimate_effect(data, **QUESTION, **{"orders": ["height", "t", "y"], **options})


def test_an_event_is_named_unless_it_is_obvious(data):
    worded = data.assign(y=data.y.map({0: "died", 1: "survived"}))
    effect = effect_of(worded)
    assert "on y = survived is" in effect.headline
    assert "give event=" in effect.headline
    assert EffectView(effect).drawings()["forest"]().axes[0].get_xlabel() == "Risk difference of y = survived"
    assert "event" not in effect_of(worded, event="died").headline
    assert effect_of(data, event=0).target == "y = 0"
    assert effect_of(data).target == effect_of(data.astype({"y": bool})).target == "y"


def test_a_printed_result_shows_its_warnings(data):
    assert "Warning: The data lack heigth" in repr(effect_of(data, orders=["heigth", "t", "y"]))
    analysis = analyse_effect(data, **QUESTION, knowledge=Knowledge(tiers=[["genes"], ["t"], ["y"]]))
    assert "Warning: Unmeasured confounding" in repr(analysis)
    assert analysis.estimand == analysis.headline.estimand


def test_an_unknown_option_suggests_the_nearest(data):
    with pytest.raises(InputError, match="did you mean 'estimator'"):
        effect_of(data, estimater="ipw")
    with pytest.raises(InputError, match="did you mean 'weights'"):
        analyse_effect(data, **QUESTION, weight="height")


def test_orders_with_the_outcome_first_are_told_of_once(data):
    effect = effect_of(data, orders=[["height", "t", "y"], ["height", "y", "t"]])
    assert repr(effect).count("50% of the weight put y before t") == 1
    assert not any("put y before t" in caution for caution in EffectView(effect).cautions())


def test_a_dry_run_checks_the_study(data, cli, tmp_path):
    io.write_table(data, tmp_path / "d.csv")
    io.write_table(pd.DataFrame({"name": list(data), "description": ["Height", "Drug", "Death"]}), tmp_path / "v.csv")
    command = ("run", tmp_path / "v.csv", "--data", tmp_path / "d.csv", "--dry-run", "--outcome", "y", "--treatment")
    assert "did you mean 'height'" in cli(*command, "heigth").err
    assert cli(*command, "t").code == 0
