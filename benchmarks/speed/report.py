"""Figures, reports and notebook display. No peer writes a report, so only the figures have one."""

import tempfile
from pathlib import Path

import causalorder as co
from benchmarks.harness import Row, command, timed
from benchmarks.votes import noisy
from causalorder.simulate import random_dag, simulate


def result(kind, variables):
    if kind == "graph":
        return random_dag(variables, 1.5, random_state=variables)
    scores = co.PairScores.from_frame(noisy(variables, variables) / 20)
    if kind == "scores":
        return scores
    if kind == "orders":
        return co.optimal_orders(scores, time_limit=2)
    data = simulate(random_dag(variables), 1000).data.set_axis(scores.names, axis=1)
    if kind == "learner":
        return co.PC().fit(data)
    first, *_, last = next(iter(co.optimal_orders(scores)))
    return co.run_study({name: name for name in scores.names}, data, scores=scores, treatment=first, outcome=last)


def warmed(call, name):
    """`call` on a path in a folder that lives as long as the returned function."""
    folder = tempfile.TemporaryDirectory()
    call(Path(folder.name, name))
    return lambda: call(Path(folder.name, name)) and None


def our_figure(kind, variables):
    return warmed(result(kind, variables).plot, "figure.svg")


def our_report(kind, variables):
    return warmed(result(kind, variables).report, "report.html")


def our_cell(kind, variables):
    shown = result(kind, variables)
    return warmed(lambda _: shown._repr_html_(), "unused")


def by_matplotlib(draw):
    from matplotlib.figure import Figure

    def save(path):
        figure = Figure(figsize=(7, 7))
        draw(figure.subplots())
        figure.savefig(path)

    return warmed(save, "figure.svg")


def seaborn_heat_map(_, variables):
    import seaborn

    frame = result("scores", variables).to_frame()
    return by_matplotlib(lambda axes: seaborn.heatmap(frame, annot=variables <= 16, ax=axes))


def networkx_graph(_, variables):
    import networkx

    graph = result("graph", variables).to_networkx()
    return by_matplotlib(
        lambda axes: networkx.draw_networkx(graph, networkx.nx_agraph.graphviz_layout(graph, "dot"), ax=axes)
    )


def graphviz_graph(_, variables):
    import networkx

    graph = result("graph", variables).to_networkx()
    return warmed(lambda path: networkx.nx_agraph.to_agraph(graph).draw(str(path), prog="dot"), "figure.svg")


def statsmodels_forest(_, variables):
    from statsmodels.graphics.dotplots import dot_plot

    sets = result("study", variables).effect.headline.to_frame(most=16)
    labels = [", ".join(names or ()) for names in sets.adjustment]
    return by_matplotlib(lambda axes: dot_plot(sets.estimate, sets.high - sets.estimate, labels, ax=axes))


FIGURES = [
    ("Heat map as SVG", "scores", (10, 100, 400), "seaborn", seaborn_heat_map),
    ("Graph as SVG", "graph", (10, 100), "networkx", networkx_graph),
    ("Graph as SVG", "graph", (10, 100), "Graphviz alone, without matplotlib", graphviz_graph),
    ("Forest plot as SVG", "study", (10,), "statsmodels", statsmodels_forest),
]
PAGES = [
    ("Report of a study", our_report, "study", (5, 50)),
    ("Report of orders", our_report, "orders", (20, 200)),
    ("Report of a learner", our_report, "learner", (20, 200)),
    ("Notebook display of orders", our_cell, "orders", (20, 200)),
]


def series(feature, job, kind, sizes, peer_name="", peer=None):
    ours = {size: timed(job, kind, size, repeats=3) for size in sizes}
    for size, timing in ours.items():
        growth = ours[10 * size].seconds / timing.seconds if 10 * size in ours else None
        theirs = peer and timed(peer, kind, size, cutoff=30)
        yield Row(feature, f"{size} variables", timing, peer_name, theirs, growth)


def commands(sizes=(20, 200)):
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            noisy(size, size).to_csv(scores := Path(folder, "scores.csv"))
            arguments = ("order", scores, "--time-limit", 2)
            plain, whole = command(*arguments), command(*arguments, "--report", page := Path(folder, "page.html"))
            note = f"{plain.seconds:.1f} s without --report; the page has {page.stat().st_size / 1000:,.0f} kB"
            yield Row("causalorder order --report", f"{size} variables", whole, note=note)


def rows():
    for feature, kind, sizes, peer_name, peer in FIGURES:
        yield from series(feature, our_figure, kind, sizes, peer_name, peer)
    for feature, job, kind, sizes in PAGES:
        yield from series(feature, job, kind, sizes)
    yield from commands()
