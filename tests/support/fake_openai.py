"""A loopback server that speaks OpenAI's protocol: chat completions, models, files and batches.

    with FakeOpenAI() as server:                       # server.url is the base URL
        server.script = [error(500), "plain text"]     # the next replies, in order
        server.respond = lambda body: ...              # then this; None from it means the default
        server.requests                                # the body of every chat call

A reply is a string (the message's content), a dict (the same, as JSON) or a `Response`. The default fills the
request's schema, determined by its last message alone.
"""

import hashlib
import json
import random
import threading
import time
from dataclasses import dataclass, field
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Response:
    status: int = 200
    body: object = None
    """JSON, or bytes as they are. None makes a chat completion of the fields below."""
    headers: dict = field(default_factory=dict)
    content: str | None = None
    refusal: str | None = None
    finish_reason: str = "stop"
    usage: dict | None = None


HANG_UP = Response(status=0)


def error(status, code=None, message="Something went wrong.", *, param=None, headers=None, **more):
    body = {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code, **more}}
    return Response(status, body, headers or {})


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def default_answer(body):
    """A valid answer: a dict for a structured call, else a sentence."""
    digest = hashlib.sha256(text_of(body["messages"][-1]).encode()).hexdigest()
    if "response_format" not in body:
        return f"Reply {digest[:8]}."
    schema = body["response_format"]["json_schema"]["schema"]
    return _fill(schema, schema, random.Random(digest), {})


def _fill(schema, root, draw, taken):
    if "$ref" in schema:
        return _fill(root["$defs"][schema["$ref"].rpartition("/")[2]], root, draw, taken)
    if choices := schema.get("enum"):
        if "no" in choices:  # A verdict on one activity: few match.
            return "no" if draw.random() < 0.99 else draw.choice(choices)
        if len(choices) < 50:
            return draw.choice(choices)
        choice = draw.choice([choice for choice in choices[::4] if choice not in taken])
        taken[choice] = True
        return choice
    if schema["type"] == "object":
        return {name: _fill(part, root, draw, taken) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [_fill(schema["items"], root, draw, taken) for _ in range(draw.randint(1, 3))]
    verb, thing = draw.choice(["Write", "Edit", "Explain", "Analyse"]), draw.choice(["reports", "programs", "data"])
    return {"boolean": False, "integer": 1, "number": 1, "string": f"{verb} {thing} for others."}[schema["type"]]


class FakeOpenAI:
    def __init__(self, respond=None, *, latency=0.0, key=None, models=(), keep_requests=True):
        self.respond, self.latency, self.key, self.models = respond, latency, key, list(models)
        self.script, self.requests, self.times, self.headers, self.paths = [], [], [], [], []
        self.files, self.batches = {}, {}
        self.faults = {}
        """By "METHOD /last-part-of-path": responses that replace the next ones, after the request took effect."""
        self.calls = self.in_flight = self.most_in_flight = 0
        self.count_tokens = lambda text: len(text) // 4 + 1
        self._keep_requests, self._prefixes, self._lock, self._made = keep_requests, set(), threading.Lock(), 0
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def chat(self, body):
        with self._lock:
            self.calls += 1
            if self._keep_requests:
                self.requests.append(body)
                self.times.append(time.monotonic())
            reply = self.script.pop(0) if self.script else None
        if reply is None and self.respond:
            reply = self.respond(body)
        if reply is None:
            reply = default_answer(body)
        if not isinstance(reply, Response):
            reply = Response(content=reply if isinstance(reply, str) else json.dumps(reply, separators=(",", ":")))
        if reply.body is not None or reply.status != 200:
            return reply
        message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
        completion = {
            "id": f"chatcmpl-{self.calls}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": reply.usage or self._usage(body, reply.content or ""),
        }
        return Response(200, completion, reply.headers)

    def answer_lines(self, lines):
        """Batch output for batch input, both as lists of JSON lines."""
        answered = []
        for line in map(json.loads, lines):
            reply = self.chat(line["body"])
            response = {"status_code": reply.status, "request_id": "req", "body": reply.body}
            answered.append(
                json.dumps({"id": "r", "custom_id": line["custom_id"], "response": response, "error": None})
            )
        return answered

    def finish_batches(self, status="completed", *, first=None):
        """End every open batch, having answered all of its requests or only the first few."""
        for batch in [batch for batch in self.batches.values() if batch["status"] in ("in_progress", "cancelling")]:
            lines = self.files[batch["input_file_id"]].splitlines()
            done = self.answer_lines(lines[:first])
            expired = {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
            left = [json.dumps({"custom_id": json.loads(line)["custom_id"], **expired}) for line in lines[len(done) :]]
            good = [line for line in done if json.loads(line)["response"]["status_code"] == 200]
            for name, part in ("output_file_id", good), ("error_file_id", [x for x in done if x not in good] + left):
                batch[name] = self._store("\n".join(part).encode() + b"\n") if part else None
            batch["status"] = status

    def _usage(self, body, content):
        texts = [json.dumps(body.get("response_format", ""), separators=(",", ":")), *map(text_of, body["messages"])]
        counts = [self.count_tokens(text) for text in texts]
        prefix = sum(counts[:2]) if len(texts) > 2 else 0
        cached = prefix if prefix >= 1024 and tuple(texts[:2]) in self._prefixes else 0
        if prefix:
            self._prefixes.add(tuple(texts[:2]))
        inputs, outputs = sum(counts), self.count_tokens(content)
        totals = {"prompt_tokens": inputs, "completion_tokens": outputs, "total_tokens": inputs + outputs}
        return {**totals, "prompt_tokens_details": {"cached_tokens": cached}}

    def _store(self, content):
        self._made += 1
        self.files[f"file-{self._made}"] = content
        return f"file-{self._made}"

    def route(self, method, path, headers, content):
        if self._keep_requests:
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.paths.append(f"{method} {path}")
        given = headers.get("api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return error(401, "invalid_api_key", f"Incorrect API key provided: {given}.")
        match method, urlsplit(path).path.split("/")[::-1]:
            case "POST", ["completions", "chat", *_]:
                return self._timed_chat(content)
            case "GET", ["models", *_]:
                return Response(body={"object": "list", "data": self.models})
            case "POST", ["files", *_]:
                form = BytesParser().parsebytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + content)
                (upload,) = [part for part in form.get_payload() if part.get_filename()]
                return Response(body={"id": self._store(upload.get_payload(decode=True)), "status": "processed"})
            case "GET", ["content", name, "files", *_] if name in self.files:
                return Response(body=self.files[name])
            case "DELETE", [name, "files", *_] if name in self.files:
                del self.files[name]
                return Response(body={"id": name, "object": "file", "deleted": True})
            case "POST", ["batches", *_]:
                name = f"batch_{len(self.batches) + 1}"
                self.batches[name] = {**json.loads(content), "id": name, "object": "batch", "status": "in_progress"}
                self.batches[name]["created_at"] = int(time.time())
                return Response(body=self.batches[name])
            case "GET", ["batches", *_]:
                return Response(body={"object": "list", "data": list(self.batches.values())[::-1], "has_more": False})
            case "GET", [name, "batches", *_] if name in self.batches:
                return Response(body=self.batches[name])
            case "POST", ["cancel", name, "batches", *_] if name in self.batches:
                self.batches[name]["status"] = "cancelling"
                return Response(body=self.batches[name])
        return error(404, message="No such route.")

    def _timed_chat(self, content):
        due = time.monotonic() + self.latency
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.chat(json.loads(content))
            time.sleep(max(due - time.monotonic(), 0))
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # The client was killed, or gave up.

    def do_POST(self):
        fake, length = self.server.fake, int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        reply = fake.route(self.command, self.path, self.headers, content) if len(content) == length else HANG_UP
        if faults := fake.faults.get(f"{self.command} /{urlsplit(self.path).path.rpartition('/')[2]}"):
            reply = faults.pop(0)
        if reply is HANG_UP:
            self.close_connection = True
            return
        payload = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass
