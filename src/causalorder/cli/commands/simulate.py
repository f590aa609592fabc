"""`causalorder simulate`: data with a known graph."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.errors import InputError


class Noise(StrEnum):
    GAUSSIAN = "gaussian"
    UNIFORM = "uniform"


def simulate(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The table to write.")],
    graph: Annotated[Path | None, typer.Argument(metavar="[GRAPH]", help="A DAG to draw from.")] = None,
    variables: Annotated[int | None, typer.Option(metavar="N", help="Draw from a random DAG of this size.")] = None,
    edges_per_variable: Annotated[float | None, typer.Option(help="For a random DAG. [default: 2]")] = None,
    rows: Annotated[int, typer.Option(metavar="N", help="Rows to draw.")] = 1000,
    nonlinear: Annotated[bool, typer.Option("--nonlinear", help="Each edge applies sin, cos or the square.")] = False,
    noise: Annotated[Noise, typer.Option(help="The distribution of the noise.")] = Noise.GAUSSIAN,
    standardize: Annotated[bool, typer.Option(help="Give every variable variance 1.")] = True,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the DAG, for `compare`.")] = None,
    effect: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="TREATMENT OUTCOME", help="Print the true effect of setting the treatment to 1, not 0."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Simulate data from a DAG of yours or a random one, to try a method where the answer is known."""
    from causalorder import io
    from causalorder.cli.replacing import check_replaceable
    from causalorder.io.files import check_outputs
    from causalorder.io.graphs import graph_format
    from causalorder.simulate import random_dag, simulate

    check_outputs([output, truth], [graph])
    check_replaceable(output, "simulated data")
    check_replaceable(truth, "a graph")
    if truth is not None:
        graph_format(truth)
    if graph is not None and variables is None and edges_per_variable is None:
        dag = io.read_graph(graph)
    elif graph is None and variables is not None:
        dag = random_dag(variables, 2 if edges_per_variable is None else edges_per_variable, random_state=seed)
    else:
        raise InputError("Give either a graph file, or --variables N (with --edges-per-variable) for a random graph.")
    result = simulate(
        dag,
        rows,
        mechanism="nonlinear" if nonlinear else "linear",
        noise="uniform" if noise is Noise.UNIFORM else "gaussian",
        standardize=standardize,
        random_state=seed,
    )
    total_effect = None if effect is None else result.total_effect(*effect)
    io.write_table(result.data, output)
    if truth is not None:
        io.write_graph(result.graph, truth)
    if as_json:
        terminal.say_json(result.to_dict() | {"total_effect": total_effect})
        return
    terminal.say(f"Wrote {output}: {result!r}.")
    if effect is not None:
        terminal.say(f"The total effect of {effect[0]} on {effect[1]} is {total_effect:.4g}.")
