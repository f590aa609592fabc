"""The answer store: every raw reply in SQLite, committed as it arrives, so nothing is paid for twice."""

import hashlib
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from causalorder.answers.scores import Exchange, PairScores
from causalorder.ask.calls import Message, Reply, Request
from causalorder.errors import InputError
from causalorder.runtime.deadline import Deadline

_APPLICATION_ID = 0x63614F72
_SECONDS_FOR_A_LOCK = 60.0  # another process holds it for milliseconds, so this means that it hangs

# Append only: a store's version is the number of these steps that it has had.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE preambles (id TEXT PRIMARY KEY, messages TEXT NOT NULL)",
        "CREATE TABLE replies (key BLOB PRIMARY KEY, model TEXT NOT NULL, preamble TEXT NOT NULL,"
        " question TEXT NOT NULL, reply TEXT NOT NULL, received TEXT NOT NULL)",
        "CREATE TABLE dialects (model TEXT PRIMARY KEY, dialect TEXT NOT NULL)",
        "CREATE TABLE pairs (cause TEXT, effect TEXT, model TEXT, protocol TEXT, date TEXT NOT NULL, score REAL,"
        " exchanges TEXT NOT NULL, PRIMARY KEY (cause, effect, model, protocol))",
    ),
)


@dataclass(frozen=True)
class PairRecord:
    """The score of one ordered pair from one model, with the questions and replies behind it."""

    cause: str
    effect: str
    model: str
    protocol: str
    date: str
    score: float
    exchanges: tuple[Exchange, ...]


def store_path(store: str | os.PathLike[str] | None = None) -> Path:
    """The given file, else the one in CAUSALORDER_STORE, else the one in the user's data folder."""
    given = store or os.environ.get("CAUSALORDER_STORE")
    return Path(given).expanduser() if given else user_data_path("causalorder", appauthor=False) / "answers.sqlite"


def request_key(identity: str, request: Request) -> bytes:
    """A digest of everything that can change the reply."""
    settings = (request.kind, request.max_tokens, float(request.temperature), request.draw)
    parts = [identity, _preamble(request.messages[:-1])[0], request.question, *settings]
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:16]


@lru_cache(maxsize=256)
def _preamble(messages: tuple[Message, ...]) -> tuple[str, str]:
    text = json.dumps(messages)
    return hashlib.sha256(text.encode()).hexdigest()[:32], text


class AnswerStore:
    """One SQLite file, or memory when `path` is None. Threads and processes can share it."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._preambles: set[str] = set()
        if path is not None and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with self._guarded():
            self._db = sqlite3.connect(
                path or ":memory:", timeout=_SECONDS_FOR_A_LOCK, isolation_level=None, check_same_thread=False
            )
            try:
                self._migrate()
                self._use_write_ahead_log()
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        """Release the file."""
        with self._lock:
            self._db.close()

    def replies(self, keys: Sequence[bytes]) -> dict[bytes, tuple[Reply, str]]:
        """The stored replies among `keys`, each with the time at which it was received."""
        found = {}
        with self._guarded():
            for start in range(0, len(keys), 500):
                some = keys[start : start + 500]
                query = f"SELECT key, reply, received FROM replies WHERE key IN ({','.join('?' * len(some))})"
                for key, reply, received in self._db.execute(query, some):
                    found[key] = Reply(**json.loads(reply)), received
        return found

    def add(self, key: bytes, identity: str, request: Request, reply: Reply) -> tuple[Reply, str]:
        """Commit a reply. If another process was first, its reply stands, and both go on with that one."""
        preamble = _preamble(request.messages[:-1])
        raw = json.dumps({field: getattr(reply, field) for field in Reply.__slots__})
        received = datetime.now(UTC).isoformat(timespec="seconds")
        with self._guarded():
            if preamble[0] not in self._preambles:
                self._db.execute("INSERT OR IGNORE INTO preambles VALUES (?, ?)", preamble)
                self._preambles.add(preamble[0])
            row = (key, identity, preamble[0], request.question, raw, received)
            added = self._db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?)", row).rowcount
        return (reply, received) if added else self.replies([key]).get(key, (reply, received))

    def forget(self, keys: Iterable[bytes]) -> None:
        """Remove replies, so that their questions are asked again."""
        self._write("DELETE FROM replies WHERE key = ?", [(key,) for key in keys])

    def dialect(self, identity: str) -> dict[str, Any]:
        """What was learnt about the requests that a model accepts."""
        with self._guarded():
            row = self._db.execute("SELECT dialect FROM dialects WHERE model = ?", (identity,)).fetchone()
        return json.loads(row[0]) if row else {}

    def set_dialect(self, identity: str, dialect: dict[str, Any]) -> None:
        """Remember what a model accepts."""
        self._write("INSERT OR REPLACE INTO dialects VALUES (?, ?)", [(identity, json.dumps(dialect))])

    def record(self, scores: PairScores) -> None:
        """File a finished run's exchanges under the variables' names, in place of that model's earlier ones."""
        source = [scores.provenance[key] for key in ("model", "protocol", "date")]
        index = {name: i for i, name in enumerate(scores.names)}
        rows = (
            (a, b, *source, scores.values[index[a], index[b]], json.dumps([vars(one) for one in exchanges]))
            for (a, b), exchanges in scores.exchanges.items()
        )
        self._write("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def records(self, cause: str, effect: str) -> list[PairRecord]:
        """The latest run of each model and protocol on this ordered pair."""
        query = "SELECT * FROM pairs WHERE cause = ? AND effect = ? ORDER BY model, protocol"
        with self._guarded():
            rows = self._db.execute(query, (cause, effect)).fetchall()
        return [
            PairRecord(cause, effect, model, protocol, date, score, tuple(map(_exchange, json.loads(exchanges))))
            for _, _, model, protocol, date, score, exchanges in rows
        ]

    def names(self) -> list[str]:
        """The variables of all finished runs."""
        with self._guarded():
            return [name for (name,) in self._db.execute("SELECT DISTINCT cause FROM pairs")]

    def _write(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._guarded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany(statement, rows)

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for step in MIGRATIONS[self._version() :]:  # read again, since another process may have been first
                for statement in step:
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        owner, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database, not an answer store; name another file.")
        if version > len(MIGRATIONS):
            raise InputError(f"The store {self.path} is from a newer causalorder; upgrade, or name another file.")
        return version

    def _use_write_ahead_log(self) -> None:
        deadline = Deadline(_SECONDS_FOR_A_LOCK)
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # this one statement does not wait for a lock by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or deadline.passed:
                    raise
                time.sleep(0.02)
        self._db.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise InputError(f"The answer store {self.path} cannot be used ({error}); name another file.") from error


def _exchange(fields: dict[str, Any]) -> Exchange:
    return Exchange(fields["question"], fields["reply"], fields["yes"], tuple(fields["citations"]))
