"""`causalorder discover`: a graph from data."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causalorder.cli import options, terminal
from causalorder.errors import InputError

if TYPE_CHECKING:
    from causalorder.discovery.learner import Learner


class Method(StrEnum):
    SEARCH = "search"
    PC = "pc"
    NOTEARS = "notears"
    ORDERED_PC = "ordered-pc"


_LEARNERS = {Method.SEARCH: "OrderSearch", Method.PC: "PC", Method.NOTEARS: "NOTEARS", Method.ORDERED_PC: "OrderedPC"}
Names = list[str] | None


def discover(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table with one row for each observation.")],
    method: Annotated[
        Method, typer.Option(help="search uses --scores if given, ordered-pc needs them, and the others take none.")
    ] = Method.SEARCH,
    scores: options.ScoresFile = None,
    knowledge: options.KnowledgeFile = None,
    columns: options.Columns = None,
    discrete: Annotated[Names, typer.Option(metavar="A,B,...", help="These columns are categories.")] = None,
    continuous: Annotated[Names, typer.Option(metavar="A,B,...", help="These columns are quantities.")] = None,
    linear: Annotated[
        bool | None, typer.Option("--linear", help="search: assume straight lines and Gaussian noise; faster.")
    ] = None,
    text_weight: Annotated[
        float | None, typer.Option(help="search: how much the scores count against the data.")
    ] = None,
    penalty: Annotated[float | None, typer.Option(help="search: more gives fewer edges. [default: 1]")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="Level of the tests. [default: 0.01 for pc, 0.05 for ordered-pc]")
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="pc, ordered-pc: fisher-z, g-squared, mixed or kernel. [default: by types]"),
    ] = None,
    max_depth: Annotated[int | None, typer.Option(help="pc, ordered-pc: the largest conditioning set.")] = None,
    l1: Annotated[float | None, typer.Option("--l1", help="notears: the penalty on weights. [default: 0.1]")] = None,
    threshold: Annotated[float | None, typer.Option(help="notears: the smallest weight kept. [default: 0.3]")] = None,
    standardize: Annotated[
        bool | None, typer.Option("--standardize/--no-standardize", help="notears: ignore units. [default: yes]")
    ] = None,
    time_limit: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop searching after this long.")] = None,
    bootstrap: Annotated[
        int | None, typer.Option(metavar="N", help="Refit to N resamples, and show how often each edge returns.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Workers for --bootstrap; -1 for all cores.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run --bootstrap on a Dask cluster.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save the graph: .dagitty .dot .txt .graphml .json .csv"),
    ] = None,
    report: options.ReportFile = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Learn a causal graph from data, alone or together with a model's scores."""
    from causalorder import io
    from causalorder.cli.rendering import show
    from causalorder.cli.replacing import check_replaceable
    from causalorder.data.schema import Schema
    from causalorder.io.files import check_outputs
    from causalorder.io.graphs import graph_format
    from causalorder.io.tables import read_schema

    check_outputs([output, report], [data, scores, knowledge])
    check_replaceable(output, "a graph")
    if output is not None:
        graph_format(output)
    if bootstrap is None and (jobs is not None or scheduler is not None):
        raise InputError("--jobs and --scheduler only spread the bootstrap; add --bootstrap N, or leave them out.")
    chosen, known = options.names_from(columns), options.knowledge_from(knowledge)
    answers = None if scores is None else io.read_scores(scores)
    learner = _learner(
        method,
        seed,
        scores=answers.restricted_to(chosen) if answers and chosen else answers,
        linear=linear,
        text_weight=text_weight,
        penalty=penalty,
        alpha=alpha,
        test=test,
        max_depth=max_depth,
        l1=l1,
        threshold=threshold,
        standardize=standardize,
        time_limit=time_limit,
    )
    if chosen and known:
        # Reading the knowledge's columns too catches a misspelt name before it is dropped as not chosen.
        schema, known = Schema(io.read_table(data, [*chosen, *known.names])[chosen]), known.restricted_to(chosen)
    elif answers and not chosen:
        declared = options.names_from([*(discrete or ()), *(continuous or ())])
        schema = read_schema(data, [*answers.names, *(known.names if known else ()), *declared])
    else:
        schema = Schema(io.read_table(data, chosen or None))
    learner.set_params(
        knowledge=known, column_types=_types(options.names_from(discrete), options.names_from(continuous))
    )
    if bootstrap is None:
        learner.fit(schema)
    else:
        learner.bootstrap(schema, bootstrap, random_state=seed, n_jobs=jobs, scheduler=scheduler)
    if output is not None:
        io.write_graph(learner.causal_graph_, output)
    if as_json:
        terminal.say_json(learner.to_dict())
    else:
        show(learner)
    if report is not None:
        learner.report(report)


def _learner(method: Method, seed: int, **settings: Any) -> Learner:
    """The learner with the settings that were given. One that it does not have is refused, not ignored."""
    import causalorder

    learner = getattr(causalorder, _LEARNERS[method])()
    if method is Method.ORDERED_PC:
        if settings["scores"] is None:
            raise InputError("--method ordered-pc takes its directions from scores; add --scores FILE.")
        settings["orders"] = settings.pop("scores")
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given:
        if name not in learner.get_params():
            raise InputError(f"--{name.replace('_', '-')} does not apply to --method {method}; leave it out.")
    if "random_state" in learner.get_params():
        given["random_state"] = seed
    return learner.set_params(**given)


def _types(discrete: list[str], continuous: list[str]) -> dict[str, str]:
    for name in sorted(set(discrete) & set(continuous)):
        raise InputError(f"The column {name!r} is declared both discrete and continuous; choose one.")
    return dict.fromkeys(discrete, "discrete") | dict.fromkeys(continuous, "continuous")
