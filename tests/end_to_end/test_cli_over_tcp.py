"""The client library's two kinds of TCP address, on this machine's loopback interface."""

import json
import re

from tests.daemon.bare_client import eventually
from tests.daemon.test_tls import certify


def test_insecure_loopback(start_daemon, cli):
    daemon = start_daemon("--listen", "insecure-loopback:0")
    address = eventually(lambda: re.search(r"insecure-loopback:\d+", daemon.log()))
    assert json.loads(cli("info", "--server", address[0], "--json").stdout)["transport"] == "grpc"


def test_mutual_tls(start_daemon, cli, tmp_path, monkeypatch):
    certify(tmp_path, "ca")
    certify(tmp_path, "server", "ca")
    certify(tmp_path, "camera", "ca")
    (tmp_path / "ethosud.toml").write_text(f"""
        [[listener]]
        address = "tcp:127.0.0.1:0"
        certificate = "{tmp_path}/server.pem"
        key = "{tmp_path}/server.key"
        client_ca = "{tmp_path}/ca.pem"
    """)
    daemon = start_daemon("--config", tmp_path / "ethosud.toml", "--device", "none")
    words = ["info", "--server", "tcp:127.0.0.1:" + re.search(r"\(port (\d+)\)", daemon.log())[1]]
    assert "needs a PEM file in ETHOSU_CA" in cli(*words, check=False).stderr

    for name, file in {"CA": "ca.pem", "CERTIFICATE": "camera.pem", "KEY": "camera.key"}.items():
        monkeypatch.setenv(f"ETHOSU_{name}", str(tmp_path / file))
    assert "camera" in json.loads(cli(*words, "--json").stdout)["caller"]["user"]
