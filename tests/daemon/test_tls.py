"""The tcp: listener: who gets in, and how many connections they may have."""

import re
import socket
import subprocess
from contextlib import ExitStack

import grpc
import pytest

from tests.daemon import sample_models as models
from tests.daemon.bare_client import SERVING, eventually, fails
from tests.daemon.sample_models import ints

MOST_STRANGERS = 256


def certify(folder, name, issuer=None):
    """Makes NAME.key and NAME.pem, and returns their bytes."""
    words = ["openssl", "req", "-x509", "-nodes"]
    words += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    words += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if issuer:
        words += ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"]
        words += ["-addext", "subjectAltName=IP:127.0.0.1,IP:::1"]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return [(folder / f"{name}.{kind}").read_bytes() for kind in ("key", "pem")]


class Site:
    """An authority, and a daemon with a certificate of that."""

    def __init__(self, folder, configured, connect):
        self._folder, self._configured, self._connect = folder, configured, connect
        _, self._authority = certify(folder, "ca")
        certify(folder, "server", "ca")

    def start(self, text="", host="127.0.0.1", key="server.key", client_ca="ca.pem"):
        daemon = self._configured(f"""{text}
            [[listener]]
            address = "tcp:{host}:0"
            certificate = "{self._folder}/server.pem"
            key = "{self._folder}/{key}"
            client_ca = "{self._folder}/{client_ca}"
        """)
        self.port = int(eventually(lambda: re.search(r"\(port (\d+)\)", daemon.log()))[1])

    def client(self, name=None, issuer="ca", host="127.0.0.1"):
        identity = certify(self._folder, name, issuer) if name else []
        credentials = grpc.ssl_channel_credentials(self._authority, *identity)
        return self._connect(grpc.secure_channel(f"{host}:{self.port}", credentials))


@pytest.fixture
def site(tmp_path, configured, connect):
    return Site(tmp_path, configured, connect)


def test_tcp_takes_only_clients_with_a_certificate_from_our_authority(site, connect, tmp_path):
    site.start('account = [{name = "remote", certificate = "camera"}]')
    camera = site.client("camera")
    assert camera.GetCapabilities().caller.user == "account remote"
    network = camera.load(models.adder([1]))
    assert camera.run(network, ints(1)) == ints(2)
    other = site.client("doorbell")
    assert other.GetCapabilities().caller.user == "certificate doorbell"
    with fails("NOT_FOUND"):
        other.run(network, ints(1))
    certify(tmp_path, "other-ca")
    for refused in [
        site.client(),
        site.client("camera", "other-ca"),
        connect(grpc.insecure_channel(f"127.0.0.1:{site.port}")),
    ]:
        with fails("UNAVAILABLE"):
            refused.GetCapabilities()


def test_connections_count_against_their_certificates_account(site):
    site.start("defaults = {connections = 1}")
    first, second = site.client("camera"), site.client("camera")
    assert first.used().connections == 1
    with fails("RESOURCE_EXHAUSTED", "certificate camera", "quota of 1 connections"):
        second.health()
    assert site.client("doorbell").health() == SERVING

    def admitted():
        try:
            return second.health()
        except grpc.RpcError:
            return False

    first.channel.close()
    eventually(admitted)


def test_strangers_who_never_shake_hands_make_way_and_harm_nobody(site):
    site.start()
    early = site.client("camera")
    lease, session = early.session()
    with ExitStack() as stack:
        strangers = [
            stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            for _ in range(MOST_STRANGERS + 1)
        ]
        # gRPC itself would give up on a handshake after two minutes.
        strangers[0].settimeout(100)
        assert strangers[0].recv(1) == b""
        assert site.client("doorbell").health() == SERVING
    assert early.CreateBuffer(size=1, session=session).size == 1
    lease.cancel()


def test_an_ipv6_listener_serves_both_families(site):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    site.start(host="[::]")
    clients = [site.client("camera", host=host) for host in ("[::1]", "127.0.0.1")]
    assert [client.used().connections for client in clients] == [1, 2]


@pytest.mark.parametrize(("role", "file"), [("key", "ca.key"), ("client_ca", "server.key")])
def test_a_wrong_file_stops_the_daemon_and_is_named(site, role, file):
    with pytest.raises(RuntimeError, match=f"{file} cannot be the {role}"):
        site.start(**{role: file})
