"""Asking a language model which variable causes which.

`pairs` is the way in. One of the `protocols` turns pairs into requests and replies into scores.
A `session` gets each reply from the `store`, from `inference` or from `servers`, and `reading` finds its answer.
"""

from causalorder.ask.calls import Model, Receiver, Reply, Request
from causalorder.ask.lookup import answers_in, stored_answers
from causalorder.ask.pairs import AskingOptions, ask_pairs, plan_asking
from causalorder.ask.planning import AskingPlan
from causalorder.ask.pooling import pool_scores
from causalorder.ask.settings import Settings
from causalorder.ask.store import store_path

__all__ = [
    "AskingOptions",
    "AskingPlan",
    "Model",
    "Receiver",
    "Reply",
    "Request",
    "Settings",
    "answers_in",
    "ask_pairs",
    "plan_asking",
    "pool_scores",
    "store_path",
    "stored_answers",
]
