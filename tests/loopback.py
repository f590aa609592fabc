"""An OpenAI-compatible server on 127.0.0.1 for tests and benchmarks.

By default it plays a model that knows the control pairs, and believes that "quantity 3" causes "quantity 7" because
3 is less than 7. ``python -m tests.loopback SECONDS`` serves with that latency and prints its address.
"""

import asyncio
import json
import math
import random
import re
import sys
import threading
from functools import cache

from causalorder.ask.protocols.controls import CONTROL_PAIRS
from causalorder.ask.protocols.wordings import WORDINGS

_PATTERNS = [
    re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(wording)))
    for wording in (*WORDINGS, "Is {cause} a cause of {effect}?")
]


def quantities(count):
    """Variables whose true order is v0, v1, ..."""
    return {f"v{i}": f"quantity {i}" for i in range(count)}


def question_in(body):
    return body["messages"][-1]["content"]


def pair_in(body):
    """The descriptions of the cause and the effect that a request asks about."""
    match = next(filter(None, (pattern.search(question_in(body)) for pattern in _PATTERNS)))
    return match["cause"], match["effect"]


@cache
def belief(cause, effect):
    """The scripted model's probability of Yes."""
    numbers = [re.search(r"\d+", text) for text in (cause, effect)]
    if all(numbers):
        gap = int(numbers[1].group()) - int(numbers[0].group())
        return 0.5 + 0.45 * math.copysign(1 - 0.5 ** abs(gap) / 2, gap)
    return 0.9 if (cause, effect) in CONTROL_PAIRS else 0.1


def token(text, options):
    top = [{"token": word, "logprob": math.log(share)} for word, share in options.items()]
    return {"token": text, "logprob": math.log(options[text]), "top_logprobs": top}


def completion(text, *, tokens=None, finish="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return 200, {"object": "chat.completion", "choices": [choice | {"logprobs": tokens and {"content": tokens}}]}


def error(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def with_logprobs(body):
    """Answer as a server that has logprobs, and gives them when asked."""
    yes = belief(*pair_in(body))
    word = "Yes" if yes > 0.5 else "No"
    options = {"Yes": 0.9 * yes, "No": 0.9 * (1 - yes), "It": 0.1}
    return completion(word, tokens=[token(word, options)] if body.get("logprobs") else None)


def with_votes(body):
    """Answer as a server that drops logprobs and samples."""
    return completion("Yes." if random.random() < belief(*pair_in(body)) else "No.")


class Loopback:
    """Serves in a thread while open. `script(body)` gives (status, JSON or bytes[, headers]), or None to hang up."""

    def __init__(self, script=with_logprobs, latency=0.0, keep=True):
        self.script, self.latency, self.keep = script, latency, keep
        self.bodies, self.headers, self.paths = [], [], []
        self.in_flight = self.most_in_flight = 0

    @property
    def calls(self):
        return len(self.bodies)

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(ready),), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        ready.set()
        await self._closing.wait()
        server.close()

    async def _converse(self, reader, writer):
        try:
            while response := await self._respond(reader):
                status, payload, headers = (*response, {})[:3]
                data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
                headers = {"Content-Type": "application/json", "Content-Length": len(data), **headers}
                head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
                writer.write(f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + data)
        except asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError:
            pass
        finally:
            writer.close()

    async def _respond(self, reader):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        body = json.loads(await reader.readexactly(int(headers["content-length"])))
        if self.keep:
            self.bodies.append(body)
            self.headers.append(headers)
            self.paths.append(first.split()[1])
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        response = self.script(body)
        await asyncio.sleep(self.latency)
        self.in_flight -= 1
        return response


if __name__ == "__main__":
    with Loopback(latency=float(sys.argv[1]), keep=False) as running:
        print(running.url, flush=True)
        sys.stdin.read()
