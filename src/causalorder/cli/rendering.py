"""Blocks as text in the terminal. They are the blocks that `report.html` renders as a page."""

import textwrap
from collections.abc import Iterable, Sequence

from causalorder.cli import terminal
from causalorder.report.blocks import Block, Bullets, Chain, Facts, Heading, Section, Table
from causalorder.report.views import view_of


def show(result: object) -> None:
    """Print a result."""
    show_sections(view_of(result).text())


def show_sections(sections: Iterable[Section]) -> None:
    """Print the sections that have anything in them."""
    started = False
    for section in sections:
        blocks = [block for block in section.blocks if block and not (isinstance(block, Table) and not block.rows)]
        if blocks and section.title:
            terminal.heading(section.title)
        for position, block in enumerate(blocks):
            follows = position > 0 or (started and not section.title)
            if follows and not (position and _belongs_under(block, blocks[position - 1])):
                terminal.say()
            _show_block(block)
        started = started or bool(blocks)


def chain(order: Sequence[str]) -> str:
    """An order on one line. The sign means "comes before", not "causes"."""
    return " > ".join(order)


def _belongs_under(block: Block, above: Block) -> bool:
    return isinstance(above, Heading) or isinstance(block, Chain) or (isinstance(block, str) and isinstance(above, str))


def _show_block(block: Block) -> None:
    match block:
        case str():
            terminal.say(block)
        case Heading():
            terminal.say(f"{block.text}:")
        case Chain():
            terminal.say(f"  {chain(block.names)}")
        case Bullets():
            for item in [*(f"Warning: {warning}" for warning in block.warnings), *block.items]:
                terminal.say(f"- {item}")
        case Facts():
            for label, value in block.values.items():
                if text := value if isinstance(value, str) else "\n".join(value):
                    terminal.say(f"{label}: " + textwrap.indent(text, " " * (len(label) + 2)).lstrip())
        case Table():
            if block.title:
                terminal.say(block.title)
            terminal.table(block.headers, block.rows)
            if block.note:
                terminal.say(block.note)
