"""The files that `discover` reads and prints."""

import numpy as np
import pandas as pd

from causalorder import io


def test_printed_json_keeps_isolated_nodes_and_an_unscored_column_does_not_matter(cli, tmp_path):
    data, scores, graph = (tmp_path / name for name in ("data.csv", "scores.csv", "graph.json"))
    a, b, c, z = np.random.default_rng(0).normal(size=(4, 200))
    pd.DataFrame({"A": a, "B": a + b, "C": c, "Z": ["<0.1", *z[1:]]}).to_csv(data, index=False)
    pd.DataFrame(np.triu(np.ones((3, 3))), list("ABC"), list("ABC")).to_csv(scores)
    graph.write_text(cli("discover", data, "--scores", scores, "--method", "ordered-pc", "--json").out)
    read = io.read_graph(graph)
    assert (read.nodes, list(map(str, read.edges))) == (("A", "B", "C"), ["A -> B"])
