"""Getting replies for one model: from the store where possible, within the limit on calls, and watched for sense."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from causalorder.ask.calls import Model, Reply, Request
from causalorder.ask.settings import Settings
from causalorder.ask.store import AnswerStore, request_key
from causalorder.errors import ModelError
from causalorder.runtime import progress
from causalorder.runtime.audience import option

Reader = Callable[[Reply], Any]
"""Gives None for a reply that cannot be read."""

_MOST_UNREADABLE = 0.25  # beyond this share, the readable replies are no fair sample
_EARLY_STOP = 40  # the fewest unreadable replies for which a batch is left unfinished


@dataclass
class Budget:
    """The calls of one run, over all its models."""

    limit: int | None
    spent: int = 0

    def exhausted(self) -> ModelError:
        """The error that ends the run."""
        return ModelError(
            f"The limit of {self.limit:,} calls is reached before the end; "
            f"stored replies are kept, so run again to go on, or raise {option('max_calls')}."
        )


class Session:
    """Counts `calls` made, replies `reused` from the store and `unreadable` ones; `date` is the newest reply's."""

    def __init__(self, model: Model, store: AnswerStore, settings: Settings, budget: Budget) -> None:
        self.model, self.store, self.settings, self.budget = model, store, settings, budget
        self.calls = self.reused = self.unreadable = 0
        self.date = ""

    def ask(self, requests: Sequence[Request], description: str, read: Reader | None) -> list[Reply]:
        """A reply to each request. With `read`, too many unreadable replies stop the run."""
        keys = [request_key(self.model.identity, request) for request in requests]
        unique = dict(zip(keys, requests, strict=True))
        stored = self.store.replies(list(unique))
        self.reused += len(stored)
        self.date = max([self.date, *(received for _, received in stored.values())])
        replies = {key: reply for key, (reply, _) in stored.items()}
        if missing := {key: request for key, request in unique.items() if key not in replies}:
            replies |= self._fetch(missing, description, read, len(unique))
        if read is not None:
            self._check(replies, read)
        return [replies[key] for key in keys]

    def give_up(self, unreadable: dict[bytes, Reply], total: int) -> ModelError:
        """The error for too many unreadable replies. They leave the store, so that a mended server is asked again."""
        if not self.settings.offline:
            self.store.forget(unreadable)
        examples = list(dict.fromkeys(map(_example, unreadable.values())))[:3]
        return ModelError(
            f"{len(unreadable):,} of {total:,} replies from {self.model.name} could not be read, such as "
            f"{' and '.join(examples)}; choose a model that follows instructions."
        )

    def _fetch(
        self, missing: dict[bytes, Request], description: str, read: Reader | None, total: int
    ) -> dict[bytes, Reply]:
        if self.settings.offline:
            raise ModelError(
                f"The store {self.store.path} lacks {len(missing):,} replies from {self.model.name}, such as to "
                f"{next(iter(missing.values())).question[-100:]!r}; use the options of the run that filled it, "
                f"or leave out {option('offline')}."
            )
        allowed = len(missing) if self.budget.limit is None else self.budget.limit - self.budget.spent
        keys = list(missing)[:allowed]
        with progress.task(description, len(missing)) as advance:
            receiver = _Receiver(self, keys, [missing[key] for key in keys], read, total, advance)
            if keys:
                self.model.answer(receiver.requests, receiver)
        if len(keys) < len(missing):
            raise self.budget.exhausted()
        if len(receiver.replies) < len(keys):
            raise ModelError(f"{self.model.name} left questions without a reply; a model must deliver one to each.")
        return receiver.replies

    def _check(self, replies: dict[bytes, Reply], read: Reader) -> None:
        unreadable = {key: reply for key, reply in replies.items() if read(reply) is None}
        if len(unreadable) > _MOST_UNREADABLE * len(replies) and len(unreadable) >= min(4, len(replies)):
            raise self.give_up(unreadable, len(replies))
        self.unreadable += len(unreadable)


class _Receiver:
    def __init__(
        self,
        session: Session,
        keys: list[bytes],
        requests: list[Request],
        read: Reader | None,
        total: int,
        advance: progress.Advance,
    ) -> None:
        self.requests = requests
        self.replies: dict[bytes, Reply] = {}
        self._session, self._keys, self._read, self._advance = session, keys, read, advance
        self._unreadable: dict[bytes, Reply] = {}
        # Only a batch that is sure to fail stops early, so the order of the questions cannot decide the outcome.
        self._tolerated = max(_EARLY_STOP - 1, _MOST_UNREADABLE * total)
        self._lock = threading.Lock()

    def spend(self) -> None:
        budget = self._session.budget
        with self._lock:
            if budget.limit is not None and budget.spent >= budget.limit:
                raise budget.exhausted()
            budget.spent += 1
            self._session.calls += 1

    def deliver(self, index: int, reply: Reply) -> None:
        session, key = self._session, self._keys[index]
        reply, received = session.store.add(key, session.model.identity, self.requests[index], reply)
        with self._lock:
            self.replies[key] = reply
            session.date = max(session.date, received)
            self._advance(1)
            if self._read is not None and self._read(reply) is None:
                self._unreadable[key] = reply
                if len(self._unreadable) > self._tolerated:
                    raise session.give_up(self._unreadable, len(self.replies))


def _example(reply: Reply) -> str:
    text = reply.text if len(reply.text) <= 85 else f"{reply.text[:40]} ... {reply.text[-40:]}"  # verdicts come last
    shown = repr(text) if text else "an empty reply"
    return shown + {"length": " (cut off)", "refused": " (refused)"}.get(reply.finish, "")
