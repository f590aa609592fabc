"""Reading and writing files, beside the plain library call that checks nothing."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, command, python, timed
from causalorder import CausalGraph, Knowledge, PairScores, io

LARGE_CSV_MB = 500
_BYTES_IN_A_ROW = 123


def data(rows: int) -> pd.DataFrame:
    """Measurements, counts and categories, with some blanks."""
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.normal(size=(rows, 10)).round(6), columns=[f"x{i}" for i in range(10)])
    frame.loc[::50, "x0"] = np.nan
    counts = {f"n{i}": random.integers(0, 1000, rows) for i in range(3)}
    words = {f"c{i}": random.choice(["never", "former", "current"], rows) for i in range(2)}
    return frame.assign(**counts, **words)


def save_csv(path: Path, megabytes: float) -> Path:
    """A CSV file of about this size. Past 5 MB its rows repeat, which spares neither reader any work."""
    header, body = data(int(min(megabytes, 5) * 1e6 / _BYTES_IN_A_ROW)).to_csv(index=False).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + body * max(1, round(megabytes * 1e6 / len(body))))
    return path


def names(size: int) -> list[str]:
    return [f"v{i}" for i in range(size)]


def scores(size: int) -> PairScores:
    return PairScores(tuple(names(size)), np.random.default_rng(size).random((size, size)))


def graph(size: int) -> CausalGraph:
    """Five edges for each node."""
    pairs = np.sort(np.random.default_rng(size).integers(0, size, (5 * size, 2)))
    return CausalGraph(names(size), [(f"v{a}", f"v{b}") for a, b in pairs if a != b])


def call(function, *arguments):
    """A job whose set-up is one untimed call, so that imports are done and the file is in the page cache."""

    def once() -> None:
        function(*arguments)

    once()
    return once


def _networkx_graphml(path):
    import networkx as nx

    return nx.read_graphml(path)


def _pygraphviz(path):
    import pygraphviz

    return pygraphviz.AGraph(str(path)).edges()


def _causal_learn(path):
    from causallearn.utils.TXT2GeneralGraph import txt2generalgraph

    return txt2generalgraph(path)


def _json(path):
    return json.loads(path.read_text())


def _compared(feature, size, ours, small, large, peer_name="", peer=None, *, cutoff=20.0) -> Iterator[Row]:
    """Rows for a small file and one ten times its size."""
    first, second = (timed(call, ours, path, repeats=3) for path in (small, large))
    for label, path, timing in zip(size, (small, large), (first, second), strict=True):
        theirs = peer and timed(call, peer, path, repeats=3, cutoff=cutoff)
        yield Row(feature, label, timing, peer_name, theirs, second.seconds / first.seconds if path == small else None)


def _tables(folder: Path) -> Iterator[Row]:
    arrow = partial(pd.read_csv, engine="pyarrow")
    for megabytes in (0.02, LARGE_CSV_MB / 10):
        sizes = (megabytes, megabytes * 10)
        files = [save_csv(folder / f"{size}.csv", size) for size in sizes]
        yield from _compared(
            "read_table, CSV", [f"{s:g} MB" for s in sizes], io.read_table, *files, "pandas, pyarrow", arrow
        )
    frame = data(10_000)
    german = {"sep": ";", "decimal": ","}
    for kind, suffix, write, peer in (
        ("decimal commas", "csv", partial(frame.to_csv, index=False, **german), partial(arrow, **german)),
        ("Excel", "xlsx", partial(io.write_table, frame), partial(pd.read_excel, engine="calamine")),
        ("Parquet", "parquet", frame.to_parquet, pd.read_parquet),
        ("Stata", "dta", partial(frame.to_stata, write_index=False), pd.read_stata),
    ):
        write(path := folder / f"data.{suffix}")
        ours, theirs = (timed(call, read, path, repeats=3) for read in (io.read_table, peer))
        yield Row(f"read_table, {kind}", "10,000 rows", ours, "pandas", theirs)
    yield Row("causalorder init", "10,000 rows", command("init", folder / "data.csv", "-o", folder / "variables.csv"))


def _scores(folder: Path) -> Iterator[Row]:
    sizes, labels = (100, 316), ("100 variables", "316 variables")
    square = partial(pd.read_csv, index_col=0)
    for suffix, peer_name, peer in (("csv", "pandas", square), ("json", "json", _json)):
        files = [folder / f"scores{size}.{suffix}" for size in sizes]
        for size, path in zip(sizes, files, strict=True):
            io.write_scores(scores(size), path)
        yield from _compared(f"read_scores, {suffix}", labels, io.read_scores, *files, peer_name, peer)
    ours = timed(call, io.write_scores, scores(316).to_frame(), folder / "out.csv", repeats=3)
    theirs = timed(call, scores(316).to_frame().to_csv, folder / "out.csv", repeats=3)
    yield Row("write_scores, csv", labels[1], ours, "pandas", theirs)
    io.write_scores(scores(10), path := folder / "scores10.csv")
    ours = python("-c", "import sys, causalorder.io as io; io.read_scores(sys.argv[1])", path, repeats=5)
    yield Row("start and read_scores", "10 variables", ours, "import pandas", python("-c", "import pandas", repeats=5))


def _descriptions(folder: Path) -> Iterator[Row]:
    labels = ("200 variables", "2,000 variables")
    for size in (200, 2000):
        table = pd.DataFrame({"name": names(size), "description": "What was measured, and when"})
        io.write_table(table, folder / f"variables{size}.csv")
        io.write_knowledge(Knowledge(required=[(e.cause, e.effect) for e in graph(size).edges]), folder / f"{size}.txt")
    yield from _compared(
        "read_variables", labels, io.read_variables, *(folder / f"variables{n}.csv" for n in (200, 2000))
    )
    yield from _compared("read_knowledge", labels, io.read_knowledge, folder / "200.txt", folder / "2000.txt")


def _graphs(folder: Path) -> Iterator[Row]:
    for suffix, sizes, peer_name, peer in (
        ("dagitty", (200, 2000), "", None),
        ("dot", (200, 2000), "pygraphviz", _pygraphviz),
        ("graphml", (200, 2000), "networkx", _networkx_graphml),
        ("tetrad", (10, 100), "causal-learn", _causal_learn),
    ):
        files = [folder / f"graph{size}.{suffix}" for size in sizes]
        for size, path in zip(sizes, files, strict=True):
            io.write_graph(graph(size), path)
        labels = [f"{size:,} nodes" for size in sizes]
        yield from _compared(f"read_graph, {suffix}", labels, io.read_graph, *files, peer_name, peer)
    yield Row("write_graph, dagitty", "2,000 nodes", timed(call, io.write_graph, graph(2000), folder / "out.dagitty"))
    yield Row("causalorder convert", "2,000 nodes", command("convert", folder / "out.dagitty", folder / "out.dot"))


def rows() -> Iterator[Row]:
    """Every timing of this area."""
    with tempfile.TemporaryDirectory() as name:
        for part in (_tables, _scores, _descriptions, _graphs):
            yield from part(Path(name))
