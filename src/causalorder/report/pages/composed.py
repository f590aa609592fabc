"""One page from several parts: the orders, the graph and the effect."""

from collections.abc import Sequence
from dataclasses import dataclass

from causalorder.report.blocks import Block, Bullets, Page, Section
from causalorder.report.pages.view import Settings, methods_section


@dataclass(frozen=True)
class Part:
    """What one result gives to a page.

    Attributes:
        title, lead, questions: The page takes these from its last part that has a title.
    """

    sections: Sequence[Section]
    checks: Sequence[Block]
    cautions: Sequence[str]
    methods: Sequence[str]
    settings: Settings
    title: str = ""
    lead: str = ""
    questions: Sequence[Block] = ()
    appendix: Sequence[Block] = ()
    packages: Sequence[str] = ()
    models: Sequence[str] = ()


def composed(parts: Sequence[Part], notes: Sequence[str] = ()) -> Page:
    """The parts in turn, then their questions, checks and methods together. The last part's doubts come first."""
    leading = [part for part in parts if part.title][-1]
    checks = [block for part in reversed(parts) for block in part.checks]
    sections = [
        *(section for part in parts for section in part.sections),
        Section("What to check next", leading.questions),
        Section("Checks", [*checks, Bullets(notes)] if notes else checks),
        methods_section(
            (sentence for part in parts for sentence in part.methods),
            {label: value for part in parts for label, value in part.settings.items()},
            *(block for part in parts for block in part.appendix),
            packages=[package for part in parts for package in part.packages],
        ),
    ]
    cautions = [caution for part in reversed(parts) for caution in part.cautions]
    return Page(leading.title, leading.lead, sections, cautions, [model for part in parts for model in part.models])
