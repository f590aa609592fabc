"""The whole job: prompts, a method, validation, and comparison with references."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalorder.activations.loading import load_transformer
from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.circuits.by_observation import by_observation
from causalorder.circuits.candidate import ranked
from causalorder.circuits.comparison import compare
from causalorder.circuits.references import PUBLISHED, Reference, reference_of
from causalorder.circuits.result import Circuit, Circuits
from causalorder.circuits.settings import METHODS, SIGNALS, CircuitSettings
from causalorder.circuits.tasks import BuiltInTask, Prompts, TableTask, task_of
from causalorder.circuits.validation import validate
from causalorder.errors import InputError
from causalorder.runtime.arguments import settings_among, suggests_keywords
from causalorder.runtime.names import require_known

if TYPE_CHECKING:
    from causalorder.activations.transformer import Transformer
    from causalorder.discovery.independence.choice import TestSetting

type TaskChoice = str | PathLike[str] | pd.DataFrame
ModelChoice = str | PathLike[str] | tuple[Any, Any]

DEFAULT_MODEL = "openai-community/gpt2"
_GPT2_SMALL = (-0.1101, -0.0393, 0.0331)  # how its embeddings begin; other models share its shape but not its heads


@suggests_keywords
def find_circuit(
    task: TaskChoice = "ioi",
    *,
    method: str = "patching",
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    reference: object = None,
    second_template: TaskChoice | None = None,
    n_prompts: int | None = None,
    n_validation: int | None = None,
    n_random: int = 3,
    max_heads: int | None = None,
    random_state: int = 0,
    target: float = 0.8,
    steps: int = 3,
    edge_share: float = 0.02,
    signal: str | None = None,
    layer_order: bool = True,
    knowledge: Knowledge | None = None,
    alpha: float = 0.01,
    test: TestSetting = "auto",
    l1: float = 0.1,
    threshold: float = 0.3,
) -> Circuit:
    """Find the attention heads that do a task, and test them by activation patching on fresh prompts.

    Args:
        task: "ioi", "sva", "greater-than", or a table (or its path) with the columns `clean`, `corrupt`, `right`
            and `wrong`.
        method: "patching", or a structure learner on observed activations: "notears", "pc" or "search".

    The other keywords are as for `find_circuits`.
    """
    options = {name: value for name, value in locals().items() if name not in ("task", "method")}
    return find_circuits([task], methods=[method], **options)[0]


@suggests_keywords
def find_circuits(
    tasks: Sequence[TaskChoice] = ("ioi",),
    *,
    methods: Sequence[str] = ("patching",),
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    reference: object = None,
    second_template: TaskChoice | None = None,
    n_prompts: int | None = None,
    n_validation: int | None = None,
    n_random: int = 3,
    max_heads: int | None = None,
    random_state: int = 0,
    target: float = 0.8,
    steps: int = 3,
    edge_share: float = 0.02,
    signal: str | None = None,
    layer_order: bool = True,
    knowledge: Knowledge | None = None,
    alpha: float = 0.01,
    test: TestSetting = "auto",
    l1: float = 0.1,
    threshold: float = 0.3,
) -> Circuits:
    """`find_circuit` for each task and each method. The methods of one task share their prompts.

    Args:
        tasks: Names of built-in tasks, tables, or paths of tables.
        methods: Names of methods.
        model: A Hugging Face name, a folder, or a loaded ``(model, tokenizer)`` pair.
        device: Where to load the model: "auto", "cpu", "cuda" or "mps".
        reference: A known circuit to compare with: a graph, its file, or a list of heads or edges. By default the
            published ones, for a built-in task on GPT-2 small.
        second_template: For a table, another table of the same task in other words.

    `CircuitSettings` describes the other keywords.
    """
    checked = settings_among(locals(), CircuitSettings)
    methods = list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    require_known(methods, METHODS, "The method", "the methods")
    tasks = tasks if isinstance(tasks, list | tuple) else [tasks]
    if not tasks or not methods:
        raise InputError("There is nothing to do; give at least one task and one method.")
    if len(tasks) > 1 and (reference is not None or second_template is not None):
        raise InputError("A reference or a second template belongs to one task; give one task at a time.")
    checked.check_read_by(methods)
    read = [task_of(task, second_template) for task in tasks]
    own = None if reference is None else reference_of(reference)

    transformer = load_transformer(model, device)
    checked_knowledge(checked.knowledge, transformer.grid.names, "the model")
    work = [
        (task.name, task.prompts(transformer.encode, checked), _references(task, own, transformer)) for task in read
    ]
    return Circuits(tuple(circuit for job in work for circuit in _circuits(transformer, *job, methods, checked)))


def record_activations(
    task: TaskChoice = "ioi",
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    signal: str = "clean",
    n_prompts: int | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """What each head and MLP adds to the logit difference at the last token, in columns such as ``L9H6`` and ``MLP8``.

    A built-in task gives the prompts that `find_circuit` would learn from, and a table gives its rows in their order.
    `signal` is "clean", or "difference" for clean less corrupt. The rest is as for `find_circuit`.
    """
    settings, read = CircuitSettings(n_prompts=n_prompts, random_state=random_state), task_of(task)
    require_known([signal], SIGNALS, "The signal", "the signals")
    transformer = load_transformer(model, device)
    from causalorder.activations.recording import activation_table

    if isinstance(read, TableTask):
        pairs = read.pairs(transformer.encode)[:n_prompts]
    else:
        pairs = list(read.prompts(transformer.encode, settings).discovery)
    clean = activation_table(transformer, pairs, corrupt=False)
    return clean if signal == "clean" else clean - activation_table(transformer, pairs, corrupt=True)


def _references(task: BuiltInTask | TableTask, own: Reference | None, transformer: Transformer) -> Sequence[Reference]:
    if own is not None:
        require_known(own.graph.nodes, transformer.grid.names, "The reference's component", "the model")
        if not own.heads:
            raise InputError("The reference names no attention head; give at least one, such as L9H6.")
        return [own]
    start = transformer.model.get_input_embeddings().weight[0, :3].tolist()
    return PUBLISHED[task.name] if isinstance(task, BuiltInTask) and np.allclose(start, _GPT2_SMALL, atol=1e-3) else []


def _circuits(
    transformer: Transformer,
    task: str,
    prompts: Prompts,
    references: Sequence[Reference],
    methods: Sequence[str],
    settings: CircuitSettings,
) -> Iterator[Circuit]:
    from causalorder.activations.patching import Patcher
    from causalorder.activations.recording import activation_table
    from causalorder.circuits.by_patching import by_patching

    fresh = Patcher(transformer, prompts.validation)
    second = Patcher(transformer, prompts.second) if prompts.second else None
    table = cache(lambda corrupt: activation_table(transformer, prompts.discovery, corrupt=corrupt))
    for method in methods:
        if method == "patching":
            signal, candidate = None, by_patching(Patcher(transformer, prompts.discovery), settings)
        else:
            signal = settings.signal or ("difference" if method == "search" else "clean")
            observed = table(False) if signal == "clean" else table(False) - table(True)
            candidate = by_observation(method, signal, observed, transformer.grid, settings)
        validation = validate(candidate.heads, fresh, second, settings)
        yield Circuit(
            task=task,
            method=method,
            model=transformer.model.name_or_path or "the model",
            grid=transformer.grid,
            n_prompts=len(prompts.discovery),
            signal=signal,
            effects=ranked(candidate.effects),
            heads=candidate.heads,
            whole_graph=candidate.graph,
            validation=validation,
            comparisons=tuple(compare(candidate, reference) for reference in references),
            checks=(*validation.cautions(), *prompts.checks, *prompts.cautions(), *candidate.checks),
            settings=settings,
        )
