"""The annotation page's routes. They serve that page alone, and are no public interface."""

from typing import Any

from flask import Flask, Response, request
from pydantic import BaseModel, ValidationError

from workscope.errors import UserError
from workscope.validation.desk import Answer, Desk, Queue, State
from workscope.validation.queues import labels_needed

Json = dict[str, Any]


class Asked(BaseModel):
    annotator: str
    queue: Queue
    conversation_id: str | None = None


class Saved(Asked):
    conversation_id: str
    answer: Answer
    state: State


def create_app(desk: Desk) -> Flask:
    app = Flask(__name__)

    @app.before_request
    def only_json() -> tuple[Json, int] | None:
        # Another site's form cannot send this type, and its scripts would need a permission that we never give.
        if request.method == "POST" and not request.is_json:
            return {"error": "Send JSON."}, 415
        return None

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/start")
    def start() -> Json:
        return {
            "title": desk.study.settings.title,
            "activities": desk.activities.to_dicts(),
            "people": desk.people(),
            "needed": labels_needed(desk.queues["sample"]),
        }

    @app.post("/api/<any(next, previous):way>")
    def move(way: str) -> Json:
        asked = Asked.model_validate_json(request.get_data())
        name = desk.admit(asked.annotator)
        item = (
            desk.next(asked.queue, name) if way == "next" else desk.previous(asked.queue, name, asked.conversation_id)
        )
        return {"annotator": name, "item": item, "progress": desk.progress(name)}

    @app.post("/api/save")
    def save() -> Json:
        saved = Saved.model_validate_json(request.get_data())
        desk.save(saved.queue, desk.admit(saved.annotator), saved.conversation_id, saved.answer, saved.state)
        return {}

    @app.errorhandler(UserError)
    def refused(error: UserError) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        return {"error": f"The request is malformed at {error.errors()[0]['loc']}. Reload the page."}, 400

    @app.errorhandler(OSError)
    def unwritable(error: OSError) -> tuple[Json, int]:
        return {"error": f"The study cannot be read or written: {error.strerror}."}, 500

    return app
