"""HTTPS and proxies, against loopback servers with a certificate authority of the test's own."""

import base64
import ssl
import sys

import pytest
import trustme

import causalorder as co
from causalorder.ask.servers import server
from tests.loopback import Loopback, quantities

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="This platform decides for itself whom to trust")

KEY = "sk-test-0123456789abcdef"


class Secure(Loopback):
    """Speaks TLS as `host`: at once, or as a proxy would let it, after a CONNECT that is kept in `tunnels`."""

    def __init__(self, authority, host, *, as_proxy=False):
        super().__init__()
        self.tunnels, self._as_proxy = [], as_proxy
        self._context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(self._context)

    async def _converse(self, reader, writer):
        if self._as_proxy:
            self.tunnels.append((await reader.readuntil(b"\r\n\r\n")).decode())
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        try:
            await writer.start_tls(self._context)
        except OSError:
            return
        await super()._converse(reader, writer)


@pytest.fixture
def authority(tmp_path, monkeypatch):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setattr(server, "FIRST_PAUSE", 0.001)
    return trusted


def ask(url):
    return co.ask_pairs(quantities(4), "openai:m", base_url=url, api_key_env="TEST_KEY", controls=False)


def test_a_trusted_server_is_asked_over_https(authority):
    with Secure(authority, "127.0.0.1") as secure:
        assert ask(secure.url.replace("http", "https")).provenance["calls"] == secure.calls == 36
    assert {headers["authorization"] for headers in secure.headers} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(("known", "host"), [(False, "127.0.0.1"), (True, "other.test")])
def test_a_doubtful_certificate_stops_the_run_before_the_key_is_sent(authority, known, host):
    with Secure(authority if known else trustme.CA(), host) as secure, pytest.raises(co.ModelError) as raised:
        ask(secure.url.replace("http", "https"))
    assert "certificate that is not trusted" in str(raised.value)
    assert secure.calls == 0


def test_a_proxy_gets_its_login_and_not_the_key(authority, monkeypatch):
    with Secure(authority, "models.test", as_proxy=True) as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.removesuffix("/v1").replace("//", "//me:p%40ss@"))
        monkeypatch.setenv("no_proxy", "")
        assert ask("https://models.test/v1").provenance["calls"] == proxy.calls == 36
    for tunnel in proxy.tunnels:
        assert tunnel.startswith("CONNECT models.test:443")
        assert base64.b64encode(b"me:p@ss").decode() in tunnel
        assert KEY not in tunnel
    assert not any("proxy-authorization" in headers for headers in proxy.headers)
