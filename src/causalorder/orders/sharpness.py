"""How much to trust the answers, judged from the answers alone."""

from causalorder.knowledge import Knowledge
from causalorder.orders.margins import Problem, Scores


def default_sharpness(scores: Scores, knowledge: Knowledge | None = None) -> float:
    """The sharpness that `plausible_orders` uses unless it is given one."""
    return sharpness_of(Problem.of(scores, knowledge))


def sharpness_of(problem: Problem) -> float:
    """`default_sharpness` for checked input."""
    return 40 / len(problem.names) / max(1.0, float(abs(problem.values).max()))
