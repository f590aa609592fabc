"""Circuits: the grid of heads, what patching showed, and the comparison with a reference."""

from causalorder.circuits import Circuit, Circuits
from causalorder.report import figures
from causalorder.report.blocks import Block, Bullets, Heading, Page, Picture, Section, Table, first_of
from causalorder.report.pages.graphs import GraphView, edge_text
from causalorder.report.pages.view import Drawings, View, brief_page, methods_section, options_text
from causalorder.report.wording.numbers import joined
from causalorder.runtime.check import sentences
from causalorder.runtime.names import listed

_MOST_EDGES = 10  # the weights fall off quickly after the first few
_AGREEMENT = {
    "Head AUROC": "head_auroc",
    "Head F1@k": "f1_at_k",
    "Head precision": "head_precision",
    "Head recall": "head_recall",
    "Edge precision": "edge_precision",
    "Edge recall": "edge_recall",
    "SHD": "shd",
    "SHD of the empty graph": "empty_shd",
    "Skeleton SHD": "skeleton_shd",
    "SHD of all edges found": "whole_shd",
}


class CircuitsView(View):
    """One circuit, or several side by side."""

    def __init__(self, result: Circuit | Circuits) -> None:
        self.circuits = Circuits((result,)) if isinstance(result, Circuit) else result
        self.models = list(dict.fromkeys(circuit.model for circuit in self.circuits))
        self.several = len(self.circuits) > 1

    def page(self) -> Page:
        tasks = listed(dict.fromkeys(circuit.task for circuit in self.circuits))
        sections = [
            *(
                Section(f"{c.task}, {c.method}" if self.several else "The circuit", self._blocks(c))
                for c in self.circuits
            ),
            Section("Validation by patching", [self._baselines(), *self._validation()]),
            methods_section(
                [*map(_methods, self.circuits), _VALIDATION],
                {"Model": self.models, "Runs": [_settings(circuit) for circuit in self.circuits]},
                packages=["scikit-learn", "torch", "transformers"],
            ),
        ]
        title = f"{'Circuits' if self.several else 'A circuit'} for {tasks}"
        return Page(title, self._lead(), sections, self._cautions(), self.models)

    def brief(self) -> Page:
        picture = self._baselines() if self.several else _grid(self.circuits[0])
        return brief_page(self._lead(), picture, cautions=self._cautions(), models=self.models)

    def text(self) -> list[Section]:
        sections = [
            Section(
                f"{c.task}: {c.method}",
                [c.summary(), *self._findings(c), Heading("Validation by patching"), _checks(c)],
            )
            for c in self.circuits
        ]
        return [*sections, Section("Side by side", [self._side_by_side()])] if self.several else sections

    def drawings(self) -> Drawings:
        drawings: Drawings = {
            "grid": lambda: figures.circuit_grid.draw(self.circuits),
            "validation": lambda: figures.baselines.draw(self.circuits.results),
        }
        return drawings if self.several else drawings | GraphView(self.circuits[0].causal_graph_).drawings()

    def _lead(self) -> str:
        if not self.several:
            return self.circuits[0].summary()
        found = (f"{c.faithfulness:z.2f} for {c.task} by {c.method} ({len(c.heads):,} heads)" for c in self.circuits)
        return f"On fresh prompts, the faithfulness of the circuits in {listed(self.models)} is {listed(found)}."

    def _cautions(self) -> list[str]:
        return [
            (f"{c.task}, {c.method}: " if self.several else "") + check.text
            for c in self.circuits
            for check in c.validation.cautions()
        ]

    def _baselines(self) -> Picture:
        note = "Measured on prompts that played no part in finding the circuit. The line is a 95% interval."
        return Picture(figures.baselines.draw(self.circuits.results), "Against random circuits", note)

    def _validation(self) -> list[Block]:
        blocks: list[Block] = []
        for circuit in self.circuits:
            if self.several:
                blocks.append(Heading(f"{circuit.task}, {circuit.method}"))
            blocks.append(_checks(circuit))
        return [*blocks, self._side_by_side()] if self.several else blocks

    def _side_by_side(self) -> Table:
        frame = self.circuits.to_frame()
        headers = [name.replace("_", " ").capitalize() for name in frame.columns]
        rows = [[_cell(value) for value in row] for row in frame.itertuples(index=False)]
        return Table("", headers, "tt".ljust(len(headers), "n"), rows)

    def _blocks(self, circuit: Circuit) -> list[Block]:
        return [circuit.summary() if self.several else "", _grid(circuit), *self._findings(circuit)]

    def _findings(self, circuit: Circuit) -> list[Block]:
        heads = ", ".join(f"{head}\u00a0({circuit.effects[head]:+.2f})" for head in circuit.heads)
        edges = [(edge_text(edge), f"{edge.weight or 0:+.2f}") for edge in circuit.edges[:_MOST_EDGES]]
        unit = "Weight, in logits" if circuit.method == "patching" else "Weight, standardised"
        scores = [
            (label, *(_cell(vars(one)[key]) for one in circuit.comparisons))
            for label, key in _AGREEMENT.items()
            if any(vars(one)[key] is not None for one in circuit.comparisons)
        ]
        names = [one.reference.name for one in circuit.comparisons]
        about = "SHD counts edges added, deleted or reversed, and should be below the empty graph's."
        return [
            f"The heads, with their effects in logits: {heads}." if heads else "",
            Table(
                "The heaviest edges",
                ["Edge", unit],
                "tn",
                edges,
                first_of(_MOST_EDGES, len(circuit.edges), "edges", "edges"),
            ),
            joined(*(one.sentence() for one in circuit.comparisons)),
            Table("Agreement with references", ["", *names], "t" + "n" * len(names), scores, about),
        ]


_VALIDATION = (
    "Validation was by activation patching on prompts not used before. Faithfulness is the share of the gap between "
    "the clean and the corrupt logit difference that remains when every head outside the circuit takes its result from "
    "the corrupt prompt."
)


def _checks(circuit: Circuit) -> Bullets:
    notes = sentences(check for check in circuit.checks if not check.warning)
    return Bullets([*circuit.validation.sentences(), *notes], sentences(c for c in circuit.checks if c.warning))


def _grid(circuit: Circuit) -> Picture:
    note = "Blue components favour the right answer and red ones the wrong answer."
    return Picture(figures.circuit_grid.draw(circuit), "The circuit among the model's layers and heads", note)


def _cell(value: object) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:z.2f}" if isinstance(value, float) else str(value)


def _methods(circuit: Circuit) -> str:
    prompts = {None: "", "clean": "clean prompts", "difference": "clean prompts less corrupt ones"}[circuit.signal]
    read = f", from each component's contribution to the logit difference on {prompts}" if prompts else ""
    return (
        f"A circuit for {circuit.task} was found in {circuit.model} by the method \u201c{circuit.method}\u201d on "
        f"{circuit.n_prompts:,} prompts{read}."
    )


def _settings(circuit: Circuit) -> str:
    found = circuit.validation
    return (
        f"{circuit.task}, {circuit.method}: {circuit.n_prompts:,} prompts to find it, {found.n_prompts:,} to validate "
        f"it, and {len(found.random_kept):,} random circuits; " + options_text(circuit.settings.read_by(circuit.method))
    )
