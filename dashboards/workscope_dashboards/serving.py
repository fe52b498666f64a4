"""Serving any Flask app safely: loopback by default, a Host check, a password elsewhere, and no other origin."""

import errno
import hmac
import ipaddress
import logging
import os
import socket
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import waitress
from flask import Flask, Response, request

from workscope.errors import UserError
from workscope.progress import notice

LOOPBACK = "127.0.0.1"
PASSWORD_VARIABLE = "WORKSCOPE_PASSWORD"
HOSTS_VARIABLE = "WORKSCOPE_ALLOWED_HOSTS"
THREADS = 8
LARGEST_REQUEST_BYTES = 1_000_000


def serve_app(
    app: Flask, name: str, *, host: str = LOOPBACK, port: int, script_hashes: Sequence[str] = (), path: str = "/"
) -> None:
    """Protect `app`, print its address, and serve it until Ctrl-C. Port 0 takes any free port."""
    protect(app, host, script_hashes)
    server = open_server(app, host, port)
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    notice(f"The {name} is at http://{shown}:{server.effective_port}{path} (Ctrl-C stops it).")
    if not _is_loopback(host):
        notice("The password and the pages travel unencrypted. Outside a trusted network, put a TLS proxy in front.")
    try:
        server.run()
    finally:
        server.close()


def required_password(host: str) -> str:
    """The password from the environment. Only a loopback address may go without one."""
    password = os.environ.get(PASSWORD_VARIABLE, "")
    if not password and not _is_loopback(host):
        raise UserError(
            f"Other machines can reach {host}, so it needs a password. Set {PASSWORD_VARIABLE}, or leave --host out."
        )
    return password


def protect(app: Flask, host: str = LOOPBACK, script_hashes: Sequence[str] = ()) -> None:
    """Guard every route. Inline scripts run only if `script_hashes` lists them, as in `'sha256-...'`."""
    password = required_password(host)
    names = {"localhost", host, *os.environ.get(HOSTS_VARIABLE, "").replace(",", " ").split()}
    if not _is_loopback(host):
        names.add(socket.gethostname())
    names = {name.lower() for name in names}
    scripts = " ".join(["'self'", *script_hashes])
    headers = {
        "Content-Security-Policy": (
            f"default-src 'self'; script-src {scripts}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
    }

    def is_ours(address: str) -> bool:
        # A foreign page can point a name of its own at this server (DNS rebinding), but never a bare address.
        name = _host_name(address)
        return name in names or _is_loopback(name) or (not _is_loopback(host) and _address(name) is not None)

    def check() -> Response | None:
        asked = request.headers.get("Host", "")
        if not is_ours(f"//{asked}"):
            return _refusal(400, f"This server does not answer to that host name. To add one, set {HOSTS_VARIABLE}.")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != asked:
            return _refusal(403, "Requests from other sites are refused.")
        given = (request.authorization.password if request.authorization else None) or ""
        if password and not hmac.compare_digest(given.encode(), password.encode()):
            refusal = _refusal(401, "Enter the password, with any user name.")
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Workscope", charset="UTF-8"'
            return refusal
        return None

    def add_headers(response: Response) -> Response:
        response.headers.update(headers)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    app.before_request_funcs.setdefault(None, []).insert(0, check)
    app.after_request(add_headers)


def open_server(app: Flask, host: str, port: int) -> Any:
    """A waitress server that is listening, with `effective_port`, `run()` and `close()`."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A browser asking for many files at once is normal.
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from error
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from error
    return waitress.create_server(
        app, sockets=[listener], threads=THREADS, ident="Workscope", max_request_body_size=LARGEST_REQUEST_BYTES
    )


def _refusal(status: int, text: str) -> Response:
    return Response(text, status, mimetype="text/plain")


def _host_name(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" if address is None else address.is_loopback
