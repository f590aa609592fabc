"""The figures against the numbers behind them, and their files."""

from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

import causalorder as co
from causalorder.report.figures import sheet
from causalorder.report.figures.heat_map import SCALES
from causalorder.report.figures.network import lay_out
from tests.report import results

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
BLINDNESS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def texts_in(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("name", "start"), [("f.svg", b"<?xml"), ("f.PDF", b"%PDF"), ("f.png", b"\x89PNG")])
def test_a_figure_is_saved_the_same_every_time(tmp_path, name, start):
    results.study(5).plot(tmp_path / name)
    first = (tmp_path / name).read_bytes()
    results.study(5).plot(tmp_path / name)
    assert first.startswith(start)
    assert first == (tmp_path / name).read_bytes()


def test_a_figure_shows_in_a_notebook():
    assert results.study(5).plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("f.jpg", None, r"end the name in \.svg"),
        ("f.svg", "forrest", "did you mean 'forest'"),
        ("no/f.svg", None, "folder"),
    ],
)
def test_a_bad_name_or_kind_is_refused(tmp_path, name, kind, message):
    with pytest.raises(co.InputError, match=message):
        results.study(5).plot(tmp_path / name, kind=kind)


@pytest.mark.parametrize("kind", ["forest", "order", "scores", "precedence", "agreed", "graph", "matrix"])
def test_names_are_never_mathematics_whatever_the_settings(tmp_path, kind):
    labels = [r"$\x{a$", "$b^2$", "<i>\x01", "=SUM(A1)"]
    study = co.run_study(
        {v: v for v in labels},
        results.rows(labels),
        scores=results.votes(labels),
        treatment=labels[1],
        outcome=labels[3],
    )
    with matplotlib.rc_context({"text.usetex": True, "text.parse_math": True}):
        before = dict(matplotlib.rcParams)
        figure = study.plot(tmp_path / "f.svg", kind=kind)
        assert dict(matplotlib.rcParams) == before
    assert any("$b^2$" in text for text in texts_in(tmp_path / "f.svg"))
    figure.savefig(tmp_path / "again.png")


@pytest.mark.parametrize("count", [6, 40])
def test_each_cell_has_the_colour_of_its_row_causing_its_column(count):
    frame = results.votes([f"n{i}" for i in range(count)])
    figure = co.PairScores.from_frame(frame).plot()
    figure.set_dpi(150)
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    labels = [text for text in figure.texts if text.get_text() in frame.index]
    at = {(t.get_text(), t.get_ha() == "right"): t.get_window_extent().get_points().mean(axis=0) for t in labels}
    offset = 22 if count == 6 else 0  # beside the number
    for cause, effect in combinations(frame.index, 2):
        seen = pixels[round(at[cause, True][1]), round(at[effect, False][0]) + offset]
        assert np.abs(seen - 255 * np.array(SCALES["amount"](frame.at[cause, effect]))).max() < 4


def test_merged_cells_keep_an_even_colour_and_a_lone_edge():
    names = tuple(f"n{i}" for i in range(700))
    pixels = co.PairScores(names, np.ones((700, 700))).plot().axes[0].images[0].get_array()
    assert pixels.shape == (500, 500, 4)
    assert (pixels[0, 2:] == SCALES["amount"](1.0, bytes=True)).all()
    lone = co.CausalGraph(names, [("n1", "n2")]).plot().axes[0].images[0].get_array()
    assert (lone == pixels[0, 2]).all(axis=2).sum() == 1


def test_the_forest_draws_each_interval_where_it_is():
    effect = results.study(5).effect.headline
    axes, sets = effect.plot().axes[0], effect.to_frame().query("not outcome_first")
    drawn = [line.get_xdata() for line in axes.lines[1:] if len(line.get_xdata()) == 2]
    np.testing.assert_allclose(drawn, sets[["low", "high"]])
    np.testing.assert_allclose(
        axes.patches[0].get_xy()[:3, 0], [effect.interval[0], effect.estimate, effect.interval[1]]
    )


def test_the_bars_of_an_order_match_its_exact_places():
    orders = co.plausible_orders(results.votes("abcdef"), sharpness=2)
    figure = orders.plot()
    for name, bar in zip(
        (t.get_text() for t in figure.texts), figure.axes[0].collections[1].get_segments(), strict=False
    ):
        low, high = bar[:, 0]
        sets = orders.predecessor_sets(name)
        assert sum(share for before, share in sets.items() if low < len(before) + 1 < high) > 0.88
        assert sum(share for before, share in sets.items() if low + 1 < len(before) + 1) < 0.97


@pytest.mark.parametrize("count", [5, 25, 60])
def test_each_arrow_runs_from_its_cause_to_its_effect(count):
    graph = co.simulate.random_dag(count, 1.5)
    layout = lay_out(graph)

    def nearest(point):
        return graph.nodes[(np.abs(layout.centres - point) - layout.boxes / 2).max(axis=1).argmin()]

    ends = [(nearest(curve[0]), nearest(head[0])) for curve, [head] in zip(layout.curves, layout.heads, strict=True)]
    assert ends == [(edge.cause, edge.effect) for edge in graph.edges]


@given(st.text(max_size=60), st.integers(30, 200))
def test_any_text_is_fitted_to_its_room(text, room):
    assert all(sheet.width_of(line, 8) <= room for line in sheet.wrapped(text, room, 8, 2))


@pytest.mark.parametrize("matrix", BLINDNESS.values(), ids=BLINDNESS)
def test_colours_stay_apart_for_colour_blind_readers(matrix):
    def seen(colour):
        return (np.array(matrix) @ np.array(to_rgb(colour)) ** 2.2).clip(0, 1) ** (1 / 2.2)

    for share in (0, 0.1, 0.25):
        assert np.linalg.norm(seen(SCALES["share"](float(share))) - seen(SCALES["share"](1.0 - share))) > 0.3
    lightness = [seen(SCALES["amount"](value)).sum() for value in np.linspace(0, 1, 11)]
    assert (np.diff(lightness) < -0.1).all()
