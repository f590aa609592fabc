"""Where a server is, which key it may see, and one HTTP exchange with it."""

from __future__ import annotations

import ipaddress
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from causalorder import __version__
from causalorder.errors import InputError
from causalorder.runtime import progress
from causalorder.runtime.audience import option

if TYPE_CHECKING:
    from urllib3 import PoolManager

OPENAI_URL = "https://api.openai.com/v1"
_LARGEST_REPLY = 32_000_000  # far beyond any chat reply; it bounds memory if the address is something else
_SECONDS_TO_CONNECT = 10.0  # a wrong address should fail long before a slow reply does


@dataclass(frozen=True)
class Response:
    """A status, headers and the body: decoded JSON, or else text. Status 0 is a failure in transport."""

    status: int
    headers: Mapping[str, str]
    body: Any


class Endpoint:
    """The chat completions route under `base_url`. It follows no redirect, so a key cannot be led elsewhere."""

    def __init__(self, base_url: str, api_key_env: str | None) -> None:
        try:
            parts = urlsplit(base_url.strip())
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError("The base URL is not a web address; write it like http://localhost:8000/v1.")
        if parts.username or parts.password or any(name != "api-version" for name, _ in parse_qsl(parts.query)):
            raise InputError(
                "The base URL may hold no password and no parameter but api-version; "
                f"put the key in an environment variable and name that with {option('api_key_env')}."
            )
        self._parts = parts
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.address = f"{parts.scheme}://{parts.netloc.lower()}{path}"
        self._url = f"{self.address}/chat/completions" + (f"?{parts.query}" if parts.query else "")
        is_openai = (parts.scheme, parts.hostname, parts.port or 443) == ("https", "api.openai.com", 443)
        self.key_variable = api_key_env or ("OPENAI_API_KEY" if is_openai else None)
        self._key = ""

    def connect(self, connections: int, timeout: float) -> None:
        """Read the key and make the pool. Nothing is sent yet."""
        import urllib3

        headers = {"Content-Type": "application/json", "User-Agent": f"causalorder/{__version__}"}
        if self.key_variable:
            self._key = self._read_key(self.key_variable)
            azure = str(self._parts.hostname).endswith(".azure.com") or "/openai/deployments/" in self._parts.path
            headers |= {"api-key": self._key} if azure else {"Authorization": f"Bearer {self._key}"}
            if self._parts.scheme == "http" and not self._is_this_machine():
                progress.notice(f"The key travels unencrypted to {self.address}; use https if the server has it.")
        self._pool = self._new_pool(
            maxsize=connections, headers=headers, timeout=urllib3.Timeout(connect=_SECONDS_TO_CONNECT, read=timeout)
        )

    def close(self) -> None:
        """Drop the idle connections."""
        self._pool.clear()

    def post(self, body: Mapping[str, Any]) -> Response:
        """Send one request. The key is blanked in whatever comes back."""
        from urllib3.exceptions import HTTPError

        try:
            response = self._pool.request(
                "POST", self._url, body=json.dumps(body).encode(), retries=False, redirect=False, preload_content=False
            )
            data = response.read(_LARGEST_REPLY)
            if len(data) == _LARGEST_REPLY:
                response.close()
            response.release_conn()
        except (HTTPError, OSError) as error:
            cause = error.__cause__ or error.__context__ or error
            return Response(0, {}, self._blanked(getattr(cause, "strerror", None) or str(cause)))
        text = self._blanked(data.decode(errors="replace"), shortest=8 if response.status == 200 else 4)
        try:
            return Response(response.status, response.headers, json.loads(text))
        except ValueError, RecursionError:
            return Response(response.status, response.headers, text)

    def _blanked(self, text: str, shortest: int = 4) -> str:
        if len(self._key) < shortest:  # a stand-in such as "x" is no secret, and blanking it would mangle replies
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")

    def _read_key(self, variable: str) -> str:
        key = os.environ.get(variable, "").strip()
        if not key:
            # People paste the key itself here, so only what looks like a variable's name is repeated.
            named = (
                variable if variable.isidentifier() and variable.isupper() else f"that {option('api_key_env')} names"
            )
            raise InputError(f"The environment variable {named} is not set; put the key for {self.address} in it.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"The key in {variable} has a line break or an odd character; copy it again.")
        return key

    def _is_this_machine(self) -> bool:
        try:
            address = ipaddress.ip_address(str(self._parts.hostname))
        except ValueError:
            return self._parts.hostname == "localhost"
        return address.is_loopback or address.is_unspecified

    def _new_pool(self, **options: Any) -> PoolManager:
        import urllib3

        if self._parts.scheme == "https":
            import ssl

            import truststore

            options["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not self._is_this_machine():
            from urllib.request import getproxies, proxy_bypass

            if (proxy := getproxies().get(self._parts.scheme)) and not proxy_bypass(self._parts.netloc):
                url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
                login = urllib3.make_headers(proxy_basic_auth=unquote(url.auth)) if url.auth else None
                return urllib3.ProxyManager(url._replace(auth=None).url, proxy_headers=login, **options)
        return urllib3.PoolManager(**options)
