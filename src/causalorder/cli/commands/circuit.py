"""``causalorder circuit``: find a transformer's circuit, and test it by patching."""

from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.errors import InputError


def circuit(
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="TASK|METHOD")] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--tasks",
            "--task",
            metavar="TASK...",
            help="One or more of ioi (the default), sva, greater-than, or your own table with the columns clean, "
            "corrupt, right and wrong.",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "--methods",
            metavar="METHOD...",
            help="One or more of patching (the default), notears, pc and search.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A Hugging Face model or its folder: GPT-2, Llama, Mistral or Qwen.")
    ] = "openai-community/gpt2",
    n_prompts: Annotated[
        int | None, typer.Option(metavar="N", help="Prompts to find the circuit on: 40, or half of your table.")
    ] = None,
    n_validation: Annotated[
        int | None, typer.Option(metavar="N", help="Fresh prompts to test it on: 40, or the rest of your table.")
    ] = None,
    n_random: Annotated[int, typer.Option(metavar="N", help="Random circuits of equal size to test beside it.")] = 3,
    max_heads: Annotated[int | None, typer.Option(metavar="N", help="The most heads that a circuit may have.")] = None,
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A known circuit to compare with, as a graph file.")
    ] = None,
    second_template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your task in other words, to see if the circuit carries over.")
    ] = None,
    target: Annotated[float, typer.Option(help="patching: the faithfulness that sets the circuit's size.")] = 0.8,
    steps: Annotated[int, typer.Option(metavar="N", help="patching: integrated-gradient steps.")] = 3,
    edge_share: Annotated[float, typer.Option(help="patching: list edges that carry this share of the gap.")] = 0.02,
    signal: Annotated[
        str | None,
        typer.Option(
            metavar="clean|difference",
            help="Learners: what they read. By default search reads clean-corrupt differences, and the others clean.",
        ),
    ] = None,
    layer_order: Annotated[bool, typer.Option(help="Learners: tell them the order of the layers.")] = True,
    knowledge: options.KnowledgeFile = None,
    alpha: Annotated[float, typer.Option(help="pc: the level of significance.")] = 0.01,
    test: Annotated[
        str, typer.Option(metavar="NAME", help="pc: the test of independence, fisher-z or kernel.")
    ] = "auto",
    l1: Annotated[float, typer.Option(help="notears: the penalty on weights.")] = 0.1,
    threshold: Annotated[float, typer.Option(help="notears: the smallest weight that is kept.")] = 0.3,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write the circuit as a graph file.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw the layer-by-head grid, as SVG, PDF or PNG.")
    ] = None,
    report: options.ReportFile = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find the attention heads that do a task, and test them by activation patching."""
    from causalorder import io
    from causalorder.circuits import find_circuits
    from causalorder.cli.rendering import show
    from causalorder.cli.replacing import check_replaceable
    from causalorder.io.files import check_outputs
    from causalorder.io.graphs import graph_format

    tasks, methods = _sorted_words(tasks or [], methods or [], more or [])
    if output is not None and len(tasks) * len(methods) > 1:
        raise InputError("--output writes one graph; give one task and one method, or use --json.")
    check_outputs([output, plot, report], [*map(Path, tasks), reference, second_template, knowledge])
    check_replaceable(output, "a graph")
    if output is not None:
        graph_format(output)
    if plot is not None:
        from causalorder.report.presenter import figure_format

        figure_format(plot)
    found = find_circuits(
        tasks,
        methods=methods,
        model=model,
        device=device,
        reference=reference,
        second_template=second_template,
        n_prompts=n_prompts,
        n_validation=n_validation,
        n_random=n_random,
        max_heads=max_heads,
        random_state=seed,
        target=target,
        steps=steps,
        edge_share=edge_share,
        signal=signal,
        layer_order=layer_order,
        knowledge=options.knowledge_from(knowledge),
        alpha=alpha,
        test=test,
        l1=l1,
        threshold=threshold,
    )
    if as_json:
        terminal.say_json(found.to_dict())
    else:
        show(found)
    if output is not None:
        io.write_graph(found[0].causal_graph_, output)
    if plot is not None:
        found.plot(plot)
    if report is not None:
        found.report(report)


def _sorted_words(tasks: list[str], methods: list[str], more: list[str]) -> tuple[list[str], list[str]]:
    """An option takes one word, so those that follow it arrive in `more`. Each is a method or else a task."""
    from causalorder.circuits.settings import METHODS
    from causalorder.circuits.templates import TEMPLATES
    from causalorder.runtime.names import require_known

    bare = [word for word in more if not Path(word).suffix and not Path(word).exists()]
    require_known(bare, [*TEMPLATES, *METHODS], "The word", "the tasks or the methods")
    tasks = [*tasks, *(word for word in more if word not in METHODS)]
    methods = [*methods, *(word for word in more if word in METHODS)]
    return list(dict.fromkeys(tasks)) or ["ioi"], methods or ["patching"]
