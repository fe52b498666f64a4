import urllib.request

import pytest
from flask import Flask

from support.browser import served
from workscope.errors import UserError
from workscope_dashboards.serving import LOOPBACK, open_server, protect


def small_app():
    app = Flask(__name__)
    app.add_url_rule("/", "home", lambda: "results", methods=["GET", "POST"])
    return app


def client(host=LOOPBACK):
    """Flask's test client: it opens no socket, whatever the host."""
    app = small_app()
    protect(app, host)
    return app.test_client()


@pytest.mark.parametrize(
    ("name", "status"),
    [("localhost:8050", 200), ("127.0.0.1:8050", 200), ("[::1]", 200), ("localhost.example", 400), ("192.0.2.1", 400)],
)
def test_only_loopback_names_are_answered(name, status):
    assert client().get("/", headers={"Host": name}).status_code == status


def test_a_proxy_s_name_can_be_allowed(monkeypatch):
    monkeypatch.setenv("WORKSCOPE_ALLOWED_HOSTS", "a.example, Scores.example")
    assert client().get("/", headers={"Host": "scores.example"}).status_code == 200


@pytest.mark.parametrize(("origin", "status"), [("http://localhost", 200), ("http://localhost:9", 403), ("null", 403)])
def test_other_sites_cannot_post(origin, status):
    assert client().post("/", headers={"Origin": origin}).status_code == status


def test_another_address_needs_a_password(monkeypatch):
    with pytest.raises(UserError, match="WORKSCOPE_PASSWORD"):
        client("0.0.0.0")
    monkeypatch.setenv("WORKSCOPE_PASSWORD", "sésame")
    guarded = client("0.0.0.0")
    assert guarded.get("/").status_code == 401
    assert guarded.get("/", auth=("me", "wrong")).status_code == 401
    assert guarded.get("/", auth=("me", "sésame"), headers={"Host": "192.0.2.1:8050"}).text == "results"
    assert guarded.get("/", auth=("me", "sésame"), headers={"Host": "other.example"}).status_code == 400


def test_the_server_forbids_other_origins_and_names_a_port_in_use():
    with served(small_app()) as address:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
            assert "default-src 'self'; script-src 'self';" in response.headers["Content-Security-Policy"]
        port = int(address.rpartition(":")[2])
        with pytest.raises(UserError, match=f"Port {port} is in use.*--port"):
            open_server(small_app(), LOOPBACK, port)
