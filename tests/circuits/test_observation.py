"""The observational methods, on a simulated table whose graph is known."""

import numpy as np
import pandas as pd
import pytest

from causalorder.activations.components import Grid
from causalorder.circuits import CircuitSettings
from causalorder.circuits.by_observation import by_observation

GRID = Grid(3, 3)
LEARNERS = ["notears", "pc", "search"]


def chain(rows):
    """L0H0 hardly touches the logits itself, and drives L1H1, which drives L2H2."""
    noise = np.random.default_rng(0).normal(size=(rows, len(GRID.names)))
    table = pd.DataFrame(0.1 * noise, columns=list(GRID.names))
    table["L1H1"] = 10 * table["L1H1"] + 10 * table["L0H0"]
    table["L2H2"] = 10 * table["L2H2"] - 0.8 * table["L1H1"]
    return table


@pytest.mark.parametrize("method", LEARNERS)
def test_a_chain_is_found_and_effects_follow_its_paths(method):
    table = chain(3000).assign(L2H2=lambda frame: -frame["L2H2"], MLP2=0.0)
    found = by_observation(method, "clean", table, GRID, CircuitSettings(alpha=0.001))
    assert [str(edge) for edge in found.graph.edges] == ["L0H0 -> L1H1", "L1H1 -> L2H2"]
    assert set(found.heads) == {"L0H0", "L1H1", "L2H2"}
    assert abs(found.effects["L0H0"]) == pytest.approx(0.1 + 1 + 0.8, rel=0.25)
    assert found.effects["MLP2"] == 0
    assert any("never vary" in note and "MLP2" in note for note in map(str, found.checks))


def test_without_layer_order_pc_leaves_a_chain_undetermined():
    found = by_observation("pc", "clean", chain(3000), GRID, CircuitSettings(alpha=0.001, layer_order=False))
    assert [str(edge) for edge in found.graph.edges] == ["L0H0 -- L1H1", "L1H1 -- L2H2"]
    assert found.graph.edges[0].weight == pytest.approx(0.5**0.5, abs=0.03)


def test_a_difference_that_is_the_same_on_every_prompt_counts():
    table = chain(200).assign(L2H0=-5.0)
    found = by_observation("search", "difference", table, GRID, CircuitSettings())
    assert (found.heads[0], found.effects["L2H0"]) == ("L2H0", pytest.approx(-5, abs=0.2))


@pytest.mark.parametrize("method", LEARNERS)
def test_fewer_prompts_than_components_work_and_are_flagged(method):
    found = by_observation(method, "clean", chain(8), GRID, CircuitSettings())
    assert np.isfinite(found.effects).all()
    assert GRID.layer_order().allowed_edges(GRID.names)[found.graph.matrix(GRID.names)].all()
    assert any("8 prompts for 12 components" in note for note in map(str, found.checks))
