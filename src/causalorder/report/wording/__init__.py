"""Every sentence about a result. Results hold codes and figures, and ask for words by the names in `PARTS`.

Nothing here loads an engine or a drawing library, so printing a result is instant.
"""

from collections.abc import Callable
from typing import Any

from causalorder.report.wording import checks, circuits, effects, graphs, orders

PARTS: dict[str, Callable[[Any], str]] = {
    "check": checks.sentence,
    "over": effects.over,
    "target": effects.target,
    "headline": effects.headline,
    "estimand": effects.estimand,
    "methods": effects.methods,
    "question": effects.question,
    "answer": effects.answer,
    "effect": effects.printed_effect,
    "analysis": effects.printed_analysis,
    "study": effects.printed_study,
    "best orders": orders.best_orders,
    "plausible orders": orders.plausible_orders,
    "identification": orders.identification,
    "learner": graphs.learner,
    "ordered pc": graphs.ordered_pc,
    "circuit": circuits.circuit,
    "validation": circuits.validation,
    "comparison": circuits.comparison,
}
