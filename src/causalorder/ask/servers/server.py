"""A model behind an OpenAI-compatible server, asked from many threads at once.

The first request goes alone, so a wrong key costs one call and the dialect is learnt once. Each thread commits its
reply before it takes another request, so a killed process loses only the calls in flight.
"""

import contextvars
import random
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from causalorder.ask.calls import Receiver, Reply, Request
from causalorder.ask.reading import probability_of_yes
from causalorder.ask.servers.dialect import Dialect
from causalorder.ask.servers.endpoint import Endpoint
from causalorder.ask.servers.responses import Fault, understood
from causalorder.ask.store import AnswerStore
from causalorder.errors import ModelError
from causalorder.runtime import progress
from causalorder.runtime.audience import option
from causalorder.runtime.deadline import Deadline

FIRST_PAUSE = 0.5  # seconds; it doubles with each try
_LONGEST_PAUSE = 30.0  # limits on calls are mostly by the minute
_TRIES_TO_REACH = 3  # a server that has never answered: a second or two
_TRIES_IN_AN_OUTAGE = 9  # about a minute and a half
_SECONDS_UNDER_A_LIMIT = 3600.0  # a longer wait is a daily quota, and is better left to a later run
_SECONDS_TO_LAND = 5.0  # after Ctrl-C: long enough to keep most replies that are paid for
_MOST_DIALECTS = 12  # more changes than a request has settings means going in circles

_FIXES = {
    "credit": "says that the credit or quota is spent ({}); top it up and run again, which asks only what is missing",
    "key": "refused access ({}); put a valid key in an environment variable and name it with {key_option}",
    "missing": "has no such model or route ({}); check the model's name, and that the base URL ends in /v1 or the like",
    "moved": "redirects elsewhere ({}), and redirects are not followed; give the final address as the base URL",
    "untrusted": "shows a certificate that is not trusted ({}); check the address, or add its issuer to the system",
    "rejected": "rejected the request ({}); choose a chat model, or shorten the descriptions",
    "limit": "asks to wait for over an hour ({}); run again later, which asks only what is missing",
    "outage": "gives no answer ({}); check the address and that it is running, then run again",
}


class ServerModel:
    """One model name at one address. `fixes` replaces the usual advice on some kinds of fault."""

    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        store: AnswerStore,
        *,
        concurrency: int,
        timeout: float,
        fixes: Mapping[str, str],
    ) -> None:
        self.name, self.fixes = name, _FIXES | dict(fixes)
        self.key_option = option("api_key_env")  # worded here, as the threads that meet faults know no audience
        self.served_name = name.partition(":")[2]
        self.identity = f"{self.served_name} at {endpoint.address}"
        self.endpoint = endpoint
        self.dialect = Dialect(**store.dialect(self.identity))
        self.has_answered = False
        self._store, self._concurrency, self._timeout = store, concurrency, timeout

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> None:
        """Deliver a reply to each request, or raise `ModelError` once the calls in flight have landed."""
        self.endpoint.connect(self._concurrency, self._timeout)
        try:
            batch = _Batch(self, requests, receiver, self._concurrency)
            alone = 0 if self.has_answered else 1
            batch.run(range(alone))
            batch.run(range(alone, len(requests)))
        finally:
            self.endpoint.close()

    def learn(self, dialect: Dialect) -> None:
        """Use `dialect` from now on, in later runs too unless it is a guess."""
        if dialect != self.dialect:
            self.dialect = dialect
            if not dialect.guessed:
                self._store.set_dialect(self.identity, asdict(dialect))


class _Batch:
    """The threads of one batch, and the gate that they share: a pause, and a window that halves under a limit."""

    def __init__(self, model: ServerModel, requests: Sequence[Request], receiver: Receiver, threads: int) -> None:
        self._model, self._requests, self._receiver, self._threads = model, requests, receiver, threads
        self._gate = threading.Condition()
        self._stop = threading.Event()
        self._error: BaseException | None = None
        self._window, self._in_flight = threads, 0
        self._paused_until = 0.0
        self._last_reply = time.monotonic()
        self._next_notice = 0.0

    def run(self, indices: range) -> None:
        waiting = deque(indices)
        finished: list[threading.Event] = []  # not Thread.join, which loses track of its thread on Ctrl-C
        try:
            for _ in indices[: self._threads]:
                finished.append(threading.Event())
                arguments = self._work, waiting, finished[-1]
                threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
            for one in finished:
                while not one.wait(0.1) and not self._stop.is_set():
                    pass
        except BaseException as interruption:
            self._fail(interruption)
        deadline = Deadline(_SECONDS_TO_LAND)
        for one in finished:
            one.wait(max(deadline.left, 0))
        if self._error is not None:
            raise self._error

    def _work(self, waiting: deque[int], finished: threading.Event) -> None:
        try:
            while not self._stop.is_set():
                with self._gate:
                    if not waiting:
                        return
                    index = waiting.popleft()
                if (reply := self._reply_to(self._requests[index])) is not None:
                    self._receiver.deliver(index, reply)
        except BaseException as error:
            self._fail(error)
        finally:
            finished.set()

    def _fail(self, error: BaseException) -> None:
        with self._gate:
            self._error = self._error or error
            self._stop.set()
            self._gate.notify_all()

    def _reply_to(self, request: Request) -> Reply | None:
        model = self._model
        dialect, changes = model.dialect, 0
        tries = {"limit": 0, "outage": 0}
        while (outcome := self._call(dialect, request)) is not None:
            if isinstance(outcome, Reply):
                following = dialect.after_reply(outcome, request)
                if following is None:
                    self._accept(dialect, changes > 0, request, outcome)
                    return outcome
            elif outcome.kind in tries:
                tries[outcome.kind] += 1
                self._back_off(outcome, tries[outcome.kind])
                continue
            else:
                may_mend = outcome.kind == "rejected" or (outcome.kind == "key" and "logprob" in outcome.details)
                following = dialect.after_objection(outcome.details, request) if may_mend else None
                if following is None or changes >= _MOST_DIALECTS:
                    raise self._final(outcome)
            dialect, changes = following, changes + 1
        return None

    def _accept(self, dialect: Dialect, changed: bool, request: Request, reply: Reply) -> None:
        """Keep a dialect only once it has worked, so that one odd error teaches nothing."""
        with self._gate:
            self._model.has_answered = True
            dialect = dialect if changed else self._model.dialect
            if request.kind == "word" and not dialect.probabilities and probability_of_yes(reply) is not None:
                dialect = replace(dialect, probabilities=bool(reply.tokens))
            self._model.learn(dialect)

    def _call(self, dialect: Dialect, request: Request) -> Reply | Fault | None:
        with self._gate:
            while not self._stop.is_set():
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._in_flight < self._window:
                    break
                self._gate.wait(pause if pause > 0 else 1.0)
            else:
                return None
            self._in_flight += 1
        self._receiver.spend()
        outcome = understood(self._model.endpoint.post(dialect.body(self._model.served_name, request)))
        with self._gate:
            self._in_flight -= 1
            if isinstance(outcome, Reply):
                self._window = min(self._window + 1, self._threads)
                self._last_reply = time.monotonic()
            self._gate.notify(2)
        return outcome

    def _back_off(self, fault: Fault, tries: int) -> None:
        pause = min(FIRST_PAUSE * 2 ** min(tries - 1, 10), _LONGEST_PAUSE) * random.uniform(0.75, 1)
        pause = pause if fault.wait is None else max(fault.wait, pause / 10)
        now = time.monotonic()
        reached = self._model.has_answered or fault.status not in (0, 200)
        if fault.kind == "outage" and tries >= (_TRIES_IN_AN_OUTAGE if reached else _TRIES_TO_REACH):
            raise self._final(fault)
        if now + pause - self._last_reply > _SECONDS_UNDER_A_LIMIT and (fault.kind == "limit" or fault.wait):
            raise self._final(replace(fault, kind="limit"))
        with self._gate:
            if fault.kind == "limit" or "timed out" in fault.details:
                self._window = max(self._window // 2, 1)
            if fault.kind == "limit":
                self._paused_until = max(self._paused_until, now + pause)
            if pause >= 3 and now >= self._next_notice:
                self._next_notice = now + 60
                progress.notice(f"Waiting {pause:.0f} s for the server ({fault.message}).")
        self._stop.wait(pause)

    def _final(self, fault: Fault) -> ModelError:
        reason = f"{fault.status}: {fault.message}" if fault.status >= 300 else fault.message
        address = self._model.endpoint.address
        fix = self._model.fixes[fault.kind].format(reason, key_option=self._model.key_option)
        return ModelError(f"The server of {self._model.name} at {address} {fix}.")
