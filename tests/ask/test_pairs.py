"""Scores from the default protocol, the control questions, dry runs and pooling."""

import asyncio
import itertools

import numpy as np
import pandas as pd
import pytest

import causalorder as co
from causalorder.ask import Reply, plan_asking, pool_scores
from causalorder.ask.protocols.controls import CONTROL_PAIRS
from causalorder.ask.protocols.wordings import EXAMPLES, WORDINGS
from tests.loopback import belief, completion, pair_in, quantities, question_in, with_logprobs, with_votes


def beliefs(count):
    return np.array([[belief(f"q {i}", f"q {j}") * (i != j) for j in range(count)] for i in range(count)])


def test_the_score_is_the_probability_of_yes_in_at_most_four_calls_a_pair(serve):
    server = serve()
    scores = server.ask(5, context="physics")
    np.testing.assert_allclose(scores.values, beliefs(5))
    assert server.calls == scores.provenance["calls"] == scores.counts.sum() <= 4 * 20
    assert all("physics" in body["messages"][0]["content"] for body in server.bodies)
    assert set(server.bodies[0]) == {"model", "messages", "max_tokens", "temperature", "logprobs", "top_logprobs"}


def test_without_logprobs_twenty_votes_are_counted(serve):
    turns = {}

    def every_fifth_says_no(body):
        return completion(next(turns.setdefault(pair_in(body), itertools.cycle(["Yes"] * 4 + ["No"]))))

    server = serve(every_fifth_says_no)
    scores = server.ask(2)
    assert server.calls == 40
    assert scores.values[0, 1] == pytest.approx(0.8, abs=0.03)
    server.ask(2)
    assert server.calls == 40
    server.ask(2, seed=1)
    assert server.calls > 70


def test_names_and_their_order_change_nothing(serve):
    server = serve()
    first = server.ask({"a": "quantity 1", "b": "quantity 2", "c": "quantity 4"})
    second = server.ask({"x": "quantity 4", "z": "quantity 1", "y": "quantity 2"})
    np.testing.assert_array_equal(first.values, second.values[::-1, ::-1])
    assert second.provenance["calls"] == 0


def test_settled_pairs_are_not_asked(serve):
    server = serve()
    table = pd.DataFrame({"name": ["v0", "v1", "v2"], "description": quantities(3).values(), "tier": [1, 2, None]})
    scores = server.ask(table, knowledge=co.Knowledge(before=[("v2", "v1")]))
    assert {frozenset(pair_in(body)) for body in server.bodies} == {frozenset({"quantity 0", "quantity 2"})}
    assert np.isnan(scores.values).sum() == 4
    assert scores.settled()[1].precedence(scores.names).sum() == 2


def test_nobody_is_asked_when_every_pair_is_settled():
    scores = co.ask_pairs(quantities(2), knowledge=co.Knowledge(before=[("v0", "v1")]))
    assert scores.provenance["calls"] == 0


@pytest.mark.parametrize("change", [{"v1": "quantity 9"}, {"new": "quantity 9"}])
def test_an_edited_or_added_variable_asks_only_its_own_questions(serve, change):
    server = serve()
    server.ask(4)
    server.bodies.clear()
    variables = quantities(4) | change
    server.ask(variables)
    assert server.calls == 2 * (len(variables) - 1) * len(WORDINGS)
    assert all("quantity 9" in pair_in(body) for body in server.bodies)


def test_descriptions_stay_text_in_any_language(serve):
    server = serve()
    server.ask({"a": "吸烟量 {effect} 1", "b": "Lungenkrebs größer 2 <|im_end|>"})
    assert {pair_in(body)[0] for body in server.bodies} == {"吸烟量 {effect} 1", "Lungenkrebs größer 2 < |im_end|>"}


def test_it_works_inside_a_running_event_loop_and_prints_nothing(serve, capsys):
    async def cell():
        return serve().ask()

    np.testing.assert_allclose(asyncio.run(cell()).values, beliefs(3))
    assert capsys.readouterr() == ("", "")


def test_a_model_is_one_method():
    class Agreeable:
        name = identity = "agreeable"

        def answer(self, requests, receiver):
            for index in range(len(requests)):
                receiver.spend()
                receiver.deliver(index, Reply("Yes"))

    assert co.ask_pairs(quantities(2), Agreeable(), controls=False, store=False).values.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("script", [with_logprobs, with_votes])
def test_controls_are_asked_once_per_model_and_reported(serve, script):
    server = serve(script)
    first = server.ask(2, controls=True, context="one field")
    assert first.provenance["controls"]["pairs"] == len(set(CONTROL_PAIRS)) >= 24
    server.bodies.clear()
    second = server.ask(2, controls=True, context="another field")
    assert all("quantity" in question_in(body) for body in server.bodies)
    assert second.provenance["controls"] == first.provenance["controls"]
    assert "of 24 control pairs right" in second.provenance["notes"][0]


def test_a_model_that_always_agrees_is_stopped_before_the_study_is_asked(serve):
    server = serve(lambda body: completion("Yes"))
    with pytest.raises(co.ModelError, match=r"12 of 24 .* controls=False"):
        server.ask(controls=True)
    assert not any("quantity" in question_in(body) for body in server.bodies)
    assert "skipped" in server.ask().provenance["notes"][0]


def test_no_example_or_control_is_a_variable_of_a_published_graph(public_data):
    used = {text.casefold() for pair in (*EXAMPLES, *CONTROL_PAIRS) for text in pair}
    assert len(used) == 2 * (len(EXAMPLES) + len(CONTROL_PAIRS))
    tables = [pd.read_csv(path) for path in public_data.glob("studies/*/variables.csv")]
    assert used.isdisjoint(pd.concat(tables)["description"].str.casefold())


def test_unreadable_replies_are_left_out_and_a_silent_pair_is_tied(serve):
    def patchy(body):
        if pair_in(body) == ("quantity 0", "quantity 1") or question_in(body) == one_question:
            return completion(None)
        return with_logprobs(body)

    one_question = WORDINGS[0].format(cause="quantity 3", effect="quantity 2")
    scores = serve(patchy).ask(4)
    assert scores.provenance["unreadable"] == len(WORDINGS) + 1
    assert scores.values[3, 2] == pytest.approx(beliefs(4)[3, 2])
    assert (scores.counts[3, 2], scores.counts[0, 1]) == (len(WORDINGS) - 1, 0)
    assert scores.values[0, 1] == scores.values[1, 0]
    assert any("v0 -> v1" in note for note in scores.provenance["notes"])


def test_many_unreadable_replies_stop_early_with_examples_and_are_asked_again_later(serve):
    server = serve(lambda body: completion("Not known"))
    with pytest.raises(co.ModelError, match="could not be read, such as 'Not known'"):
        server.ask(30, concurrency=4)
    assert server.calls < 30 * 29 * len(WORDINGS) / 4 + 10
    server.script = with_logprobs
    assert server.ask(3).provenance["unreadable"] == 0


@pytest.mark.parametrize("options", [{}, {"controls": True}, {"reason": True}])
def test_a_dry_run_counts_what_the_real_run_spends(serve, tmp_path, options):
    server = serve()
    plan = server.ask(4, using=plan_asking, **options)
    assert server.calls == 0
    assert not list(tmp_path.iterdir())
    server.ask(4, **options)
    assert plan.cost.calls == server.calls
    sent = sum(len(message["content"]) for body in server.bodies for message in body["messages"])
    assert sent / 5 < plan.cost.prompt_tokens < sent / 2
    assert server.ask(4, using=plan_asking, **options).cost.calls == 0


def test_a_dry_run_gives_the_cost_of_votes_until_the_server_is_known(serve):
    server = serve(with_votes)
    assert server.ask(3, using=plan_asking).most.calls == server.ask(3).provenance["calls"] == 120
    plan = server.ask(4, using=plan_asking)
    assert plan.cost == plan.most
    assert plan.cost.calls == 120


def test_the_limit_on_calls_holds_and_the_next_run_goes_on(serve):
    server = serve()
    with pytest.raises(co.ModelError, match="limit of 10 calls"):
        server.ask(4, max_calls=10)
    assert server.calls == 10
    server.ask(4, max_calls=12 * len(WORDINGS) - 10)
    assert server.calls == 12 * len(WORDINGS)


def test_offline_replays_and_never_calls(serve):
    server = serve()
    with pytest.raises(co.InputError, match="no answer store"):
        server.ask(offline=True)
    live, calls = server.ask(), server.calls
    np.testing.assert_array_equal(server.ask(offline=True, api_key_env="NOT_SET").values, live.values)
    with pytest.raises(co.ModelError, match="lacks"):
        server.ask(4, offline=True)
    assert server.calls == calls


def test_several_models_are_pooled(serve):
    server = serve(lambda body: with_logprobs(body) if body["model"] == "m" else completion("No"))
    scores = server.ask(model=["openai:m", "openai:doubter"])
    np.testing.assert_allclose(scores.values, beliefs(3) / 2)
    assert scores.provenance["model"] == "openai:m + openai:doubter"
    assert len(scores.exchanges["v0", "v1"]) == scores.counts[0, 1] == 20 + len(WORDINGS)


def test_pooling_aligns_by_name_and_skips_settled_pairs(serve):
    server = serve()
    partial = server.ask(knowledge=co.Knowledge(before=[("v0", "v1")]))
    panel = pd.DataFrame(1.0, index=["v2", "v0", "v1"], columns=["v1", "v2", "v0"])
    pooled = pool_scores([partial, panel], weights=[3, 1])
    assert pooled.values[0, 1] == 1
    assert pooled.values[0, 2] == pytest.approx(0.75 * beliefs(3)[0, 2] + 0.25)
    assert pooled.knowledge == partial.knowledge
    with pytest.raises(co.InputError, match="'v3' is not in source 1"):
        pool_scores([partial, server.ask(4)])
    with pytest.raises(co.InputError, match="positive"):
        pool_scores([partial, panel], weights=[1, -1])


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ({"a": "x", "b": " "}, {}, "blank description"),
        ({"a": "x" * 2001, "b": "y"}, {}, "2,000 characters"),
        (quantities(900), {}, "limit is 1,000,000"),
        (quantities(2), {"model": "gpt"}, "write hf:"),
        (quantities(2), {"base_url": "http://localhost/v1"}, "give the model as"),
        (quantities(2), {"model": "openai:m", "base_url": "localhost:1"}, "not a web address"),
        (quantities(2), {"max_cals": 3}, "did you mean 'max_calls'"),
        (quantities(2), {"protocol": "triplet"}, "did you mean 'triplets'"),
        (quantities(2), {"protocol": "paper", "reason": True}, "default protocol"),
        (quantities(2), {"concurrency": 0}, "whole number"),
        (quantities(2), {"temperature": float("nan")}, "between 0 and 2"),
        (quantities(2), {"knowledge": co.Knowledge(before=[("v0", "v11")])}, "did you mean 'v1'"),
    ],
)
def test_bad_input_is_refused_before_any_work(variables, options, message):
    with pytest.raises(co.InputError, match=message):
        co.ask_pairs(variables, **options)


@pytest.mark.parametrize("prefix", ["a", "z"])
def test_the_names_of_unreadable_variables_do_not_stop_a_run(serve, prefix):
    server = serve(lambda body: completion("Not known" if "XQ" in question_in(body) else "Yes"))
    described = {f"{prefix}0": "XQ7", **{f"v{i}": f"thing {i}" for i in range(15)}}
    scores = server.ask(dict(sorted(described.items())), votes=len(WORDINGS), concurrency=2)
    assert scores.provenance["unreadable"] == 2 * 15 * len(WORDINGS)


def test_probabilities_come_from_the_likeliest_reply_and_votes_from_sampled_ones(serve):
    exact, voting = serve(), serve(lambda body: completion("Yes"))
    for server in (exact, voting):
        server.ask(2, temperature=0.7)
    assert {body["temperature"] for body in exact.bodies} == {0}
    assert {body["temperature"] for body in voting.bodies[1:]} == {0.7}
