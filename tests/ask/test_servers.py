"""Servers as they behave: what they accept, how they fail, and who gets the key."""

import itertools
import json
import time
from email.utils import formatdate

import numpy as np
import pytest

import causalorder as co
from causalorder.ask.protocols.wordings import WORDINGS
from causalorder.ask.servers.endpoint import OPENAI_URL, Endpoint, Response
from causalorder.ask.servers.responses import understood
from tests.loopback import Loopback, completion, error, quantities, token, with_logprobs

KEY = "sk-test-0123456789abcdef"


def text_only(body):
    return with_logprobs({**body, "logprobs": False})


def openai_that_can_stop_thinking(body):
    if "max_tokens" in body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if body.get("logprobs") and body.get("reasoning_effort") != "none":
        return error(400, "This is not supported with this model.", param="logprobs")
    return with_logprobs(body)


def openai_that_always_thinks(body):
    for field in ("max_tokens", "logprobs", "temperature"):
        if field in body:
            return error(400, f"Unsupported parameter: '{field}' is not supported with this model.", param=field)
    if "reasoning_effort" in body:
        return error(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    if body["max_completion_tokens"] < 1000:
        return error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    return text_only(body)


def ollama_thinking(body):
    assert "max_tokens" in body
    if body.get("reasoning_effort") != "none":
        return completion("", finish="length", reasoning="Okay, the user", tokens=[token("Okay", {"Okay": 1.0})])
    return with_logprobs(body)


def vllm_without_a_parser(body):
    if body["max_tokens"] > 3000:
        return error(400, "This model's maximum context length is 4096 tokens; reduce max_tokens.")
    thoughts = [token("<think>", {"<think>": 1.0}), *[token("No", {"No": 1.0})] * 50]
    if body["max_tokens"] < 100:
        return completion("<think>No No", finish="length", tokens=thoughts[:16])
    answer = with_logprobs(body)[1]["choices"][0]
    return completion(
        f"<think>No</think>{answer['message']['content']}", tokens=thoughts + answer["logprobs"]["content"]
    )


def anthropic(body):
    return error(400, "`temperature` is deprecated for this model.") if "temperature" in body else text_only(body)


def gemini(body):
    if "logprobs" in body:
        return 400, [{"error": {"message": 'Invalid JSON payload. Unknown name "logprobs": Cannot find field.'}}]
    if "reasoning_effort" in body:
        return 400, [{"error": {"message": "Budget 0 is invalid. This model only works in thinking mode."}}]
    return text_only(body) if body["max_tokens"] > 1000 else completion(None, finish="length")


def template_without_a_system_role(body):
    if body["messages"][0]["role"] == "system":
        return error(400, "System role not supported")
    return with_logprobs(body)


def silent_gateway(body):
    return (422, {"detail": "Unexpected fields"}) if "logprobs" in body else text_only(body)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (openai_that_can_stop_thinking, 0.8375),
        (ollama_thinking, 0.8375),
        (vllm_without_a_parser, 0.8375),
        (template_without_a_system_role, 0.8375),
        (openai_that_always_thinks, 1),
        (anthropic, 1),
        (gemini, 1),
    ],
)
def test_what_a_model_accepts_is_learnt_once(serve, script, expected):
    server = serve(script)
    scores = server.ask(2)
    np.testing.assert_allclose(scores.values, [[0, expected], [1 - expected, 0]])
    assert 1 <= server.calls - scores.counts.sum() <= 7
    server.bodies.clear()
    assert server.ask(2, context="new questions").counts.sum() == server.calls


def test_logprobs_dropped_on_a_guess_are_tried_again_in_the_next_run(serve):
    server = serve(silent_gateway)
    assert server.ask(2).values[0, 1] == 1
    server.script = with_logprobs
    assert server.ask(2, context="new questions").values[0, 1] == pytest.approx(0.8375)


def test_one_stray_rejection_costs_no_logprobs(serve):
    server = serve(failing(1, (400, {"error": {"message": "Bad request"}})))
    assert server.ask(2).values[0, 1] == pytest.approx(0.8375)


def failing(at, *responses):
    """A server that gives `responses` from call number `at` on, and then recovers."""
    count = itertools.count(1)
    return lambda body: responses[n] if 0 <= (n := next(count) - at) < len(responses) else with_logprobs(body)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Slow down", code="rate_limit_exceeded"),
        error(402, "Wait for the top-up", {"Retry-After": "0"}),
        error(529, "Overloaded"),
        (502, b"<html>No</html>"),
        (200, b"Yes"),
        (200, {"choices": []}),
        (200, {"error": {"code": 502, "message": "Provider down"}}),
        completion("No", finish="error"),
        None,
    ],
)
def test_a_passing_fault_is_retried_and_never_scored(serve, fault):
    clean = serve().ask(6, store=False)
    server = serve(failing(50, fault, fault, fault))
    np.testing.assert_array_equal(server.ask(6).values, clean.values)
    assert server.calls == clean.provenance["calls"] + 3


def test_a_rate_limit_is_waited_out(serve):
    server = serve(failing(2, error(429, "Slow down", {"retry-after-ms": "300"})))
    start = time.monotonic()
    server.ask(2)
    assert time.monotonic() - start >= 0.3


def test_a_server_that_takes_few_calls_at_once_is_not_hammered(serve):
    server = serve(lambda body: error(429, "Busy") if server.in_flight > 4 else with_logprobs(body), latency=0.005)
    scores = server.ask(8)
    assert server.calls < 2 * scores.counts.sum()


def test_the_forms_of_retry_after():
    def wait(hint):
        return understood(Response(429, {"retry-after": hint}, {})).wait

    assert (wait("7"), wait("soon"), wait("")) == (7, None, None)
    assert wait(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=60)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(429, "You exceeded your quota", type="insufficient_quota"), "credit or quota is spent"),
        (error(429, "Limit", code="project_spend_limit_exceeded"), "credit or quota is spent"),
        ((429, [{"error": {"message": "Quota: GenerateRequestsPerDay"}}]), "credit or quota is spent"),
        (error(402, "Payment required"), "credit or quota is spent"),
        (error(401, "Incorrect API key"), "refused access"),
        (error(400, "API key not valid."), "refused access"),
        (error(404, "The model does not exist"), "no such model"),
        (error(429, "Tomorrow", {"Retry-After": "86400"}), "over an hour"),
    ],
)
def test_a_final_fault_stops_at_the_first_call(serve, fault, message):
    server = serve(lambda body: fault)
    with pytest.raises(co.ModelError, match=message):
        server.ask(10)
    assert server.calls == 1


def test_spent_credit_in_mid_run_keeps_every_answer(serve):
    server = serve(failing(50, error(429, "Spent", type="insufficient_quota")), latency=0.01)
    with pytest.raises(co.ModelError, match="spent"):
        server.ask(12, concurrency=8)
    assert server.calls < 100
    server.ask(12)
    assert server.calls == 12 * 11 * len(WORDINGS) + 1


def test_a_lasting_outage_and_a_slow_server_end_in_an_error(serve):
    with pytest.raises(co.ModelError, match="500: Broken"):
        serve(lambda body: error(500, "Broken")).ask()
    with pytest.raises(co.ModelError, match="timed out"):
        serve(latency=5).ask(timeout=0.02)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The prompt was filtered", code="content_filter"),
        error(403, "Your input was flagged by moderation"),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        completion(None, refusal="No, I cannot help with that."),
    ],
)
def test_a_filtered_question_is_unreadable_and_the_run_goes_on(serve, refusal):
    assert serve(failing(3, refusal)).ask().provenance["unreadable"] == 1


@pytest.mark.parametrize(("concurrency", "most"), [(None, 64), (3, 3)])
def test_calls_are_concurrent_up_to_the_limit(serve, concurrency, most):
    server = serve(latency=0.3 if most > 3 else 0.01)
    server.ask(7 if most > 3 else 3, concurrency=concurrency)
    assert most // 2 < server.most_in_flight <= most


def test_the_openai_key_goes_to_openai_alone(serve, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "AZURE_OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    server = serve()
    server.ask()
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://").removesuffix("/v1"))
    co.ask_pairs(quantities(2), "ollama:m", "another field", controls=False)
    assert KEY not in json.dumps(server.headers)
    assert Endpoint(OPENAI_URL, None).key_variable == "OPENAI_API_KEY"
    for lookalike in ("http://api.openai.com/v1", "https://api.openai.com.example/v1"):
        assert Endpoint(lookalike, None).key_variable is None


def test_a_stray_base_url_in_the_environment_is_not_guessed_about(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", serve().url)
    with pytest.raises(co.InputError, match="OPENAI_BASE_URL"):
        co.ask_pairs(quantities(2), "openai:m", max_calls=0)


def test_a_named_key_is_sent_and_kept_nowhere(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(lambda body: completion(f"Yes, {KEY}"))
    scores = server.ask(2, api_key_env="MY_KEY")
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    server.script = lambda body: error(401, f"Incorrect API key: {KEY}")
    with pytest.raises(co.ModelError) as refused:
        server.ask(3, api_key_env="MY_KEY")
    with pytest.raises(co.InputError) as pasted:
        server.ask(3, api_key_env=KEY)
    with pytest.raises(co.InputError) as in_address:
        server.ask(3, base_url=f"{server.url}?key={KEY}")
    assert KEY not in repr([refused.value, pasted.value, in_address.value, scores.provenance, scores.exchanges])
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_azure_gets_its_own_header_and_version(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve()
    url = server.url.replace("/v1", "/openai/deployments/d?api-version=2025-01-01")
    server.ask(2, base_url=url, api_key_env="MY_KEY")
    assert server.paths[0] == "/openai/deployments/d/chat/completions?api-version=2025-01-01"
    assert server.headers[0]["api-key"] == KEY


def test_a_redirect_is_not_followed(serve):
    elsewhere = serve()
    with pytest.raises(co.ModelError, match="redirects"):
        serve(lambda body: (307, {}, {"Location": f"{elsewhere.url}/chat/completions"})).ask()
    assert elsewhere.calls == 0


def test_an_unreachable_server_is_one_sentence(cli, variables_file):
    with Loopback() as stopped:
        pass
    result = cli("ask", variables_file(2), "--model", "openai:m", "--base-url", stopped.url)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert "check the address" in result.err
