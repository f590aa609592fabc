"""Reading answers out of replies."""

import math

import pytest

from causalorder.ask.calls import Reply
from causalorder.ask.reading import probability_of_yes, vote


def token(text, **options):
    return text, {word: math.log(share) for word, share in options.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes.", 1),
        ("yes", 1),
        ("(A)", 1),
        ("(A) Yes", 1),
        ("A", 1),
        ("B) No", 0),
        ("(B) No, it does not.", 0),
        ("**No**", 0),
        ("No, smoking comes first.", 0),
        ("Yes it does", 1),
        ("Yes - strongly", 1),
        ("The answer is: (B) No", 0),
        ("Yes, at first sight. But it is the reverse.\n\n**Answer:** No", 0),
        ("It comes first in time.\nYes.", 1),
        ("<think>No. Or yes? Answer: No</think>\nYes", 1),
        ("Yes, I wonder</think>No", 0),
        ("Oui.", 1),
        ("Nein, umgekehrt.", 0),
        ("否。", 0),
        ("Not known", None),
        ("No idea", None),
        ("No one knows.", None),
        ("Non-smokers differ", None),
        ("Yesterday", None),
        ("Yes and no", None),
        ("Yes/No", None),
        ("A cause must come first", None),
        ("(A) Yes\n(B) No", None),
        ("<think>Yes.", None),
        ("", None),
    ],
)
def test_the_final_answer_is_read_and_nothing_is_guessed(text, expected):
    assert probability_of_yes(Reply(text)) == expected


def test_a_cut_off_reply_counts_only_if_its_answer_was_complete():
    assert vote(Reply("Yes, because smoke harms the", "length")) is True
    assert vote(Reply("Let me see.\nNo", "length")) is None
    assert vote(Reply("The answer is no", "length")) is None
    assert vote(Reply("Yes, at first sight, but", "length"), reasoned=True) is None


def test_a_refusal_is_no_answer():
    assert probability_of_yes(Reply("No, I cannot help.", "refused")) is None


def test_spellings_are_added_and_other_tokens_ignored():
    reply = Reply("Yes", tokens=[token("Yes", Yes=0.4, yes=0.2, No=0.2, Not=0.1, It=0.1)])
    assert probability_of_yes(reply) == pytest.approx(0.75)


def test_the_answer_is_found_after_markup_and_after_thinking():
    answer = token("No", No=0.8, Yes=0.2)
    assert probability_of_yes(Reply("**No**", tokens=[("**", {"**": 0.0}), answer])) == pytest.approx(0.2)
    thought = Reply("No", thinking="Yes, maybe", tokens=[token("Yes", Yes=1.0), token("maybe", maybe=1.0), answer])
    assert probability_of_yes(thought) == pytest.approx(0.2)


def test_a_sliver_of_probability_is_not_an_answer():
    assert probability_of_yes(Reply("Not known", tokens=[token("Not", Not=0.98, Yes=0.015, No=0.005)])) is None


@pytest.mark.parametrize(
    ("text", "finish", "expected"),
    [
        ("No... wait. Final answer: Yes", "stop", pytest.approx(0.7)),
        ("No idea", "stop", None),
        ("No, it is the reverse.", "stop", pytest.approx(0.1)),
        ("No", "stop", pytest.approx(0.1)),
        ("No rain does", "length", pytest.approx(0.1)),
    ],
)
def test_the_final_answer_of_a_finished_reply_comes_before_its_first_token(text, finish, expected):
    tokens = [token("No", No=0.9, Yes=0.1), token(" Yes", Yes=0.7, No=0.3)]
    assert probability_of_yes(Reply(text, finish, tokens=tokens[: 1 + ("Yes" in text)])) == expected
