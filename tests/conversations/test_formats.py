import io
import json
import zipfile

import pytest

from support.intake import chat, column, graph_item, lines, take, take_content, texts, transcripts, write
from workscope.conversations.identity import user_hash
from workscope.conversations.population import study_population


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member if isinstance(member, bytes) else json.dumps(member))
    return content.getvalue()


def test_openai_parts_with_system_and_tool_traffic(study):
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": " Human ", "content": [{"type": "text", "text": "What is it?"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [{}]},
        {"role": "tool", "content": "42"},
        {"role": "AI", "content": "A cat."},
    ]
    record = take_content(study, lines({"id": 1, "messages": messages}, {"messages": [{"role": "x", "content": "y"}]}))
    assert transcripts(study) == {
        "1": [("user", "What is it?\n[image referred to, not shown]"), ("assistant", "A cat.")]
    }
    assert record.rejected == 1


def test_wildchat_conversations_that_share_a_hash_are_both_kept(study):
    record = {"conversation_hash": "h", "conversation": chat("hi", "hello")["messages"], "country": "Peru"}
    take_content(study, lines(*(record | {"hashed_ip": "ip", "timestamp": f"2023-04-0{day}"} for day in (1, 2))))
    assert column(study, "slice:country") == ["Peru", "Peru"]
    assert column(study, "user_hash") == [user_hash(study.hash_key(), "ip")] * 2


def test_a_chatgpt_download(study):
    def node(parent, role, part, kind="text", **more):
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": {"content_type": kind, "parts": [part]}, **more},
        }

    mapping = {
        "root": {"message": None},
        "profile": node("root", "user", "I am a nurse", "user_editable_context"),
        "q": node("profile", "user", {"content_type": "audio_transcription", "text": "Spoken"}, "multimodal_text"),
        "call": node("q", "assistant", "search(x)", recipient="web"),
        "result": node("call", "tool", "ten links"),
        "kept": node("result", "assistant", "Answer\ue200cite\ue202turn0\ue201", metadata={"model_slug": "m1"}),
        "retry": node("q", "assistant", "Discarded"),
    }
    archive = {
        "conversations-000.json": [{"id": "c", "mapping": mapping, "current_node": "kept", "create_time": 1.7e9}],
        "user.json": {"id": "user-1", "email": "a@example.org"},
        "message_feedback.json": [{"conversation_id": "c", "rating": "thumbs_down", "content": "{}"}],
        "chat.html": b"<html>",
        "file-1.png": b"\x89PNG\r\n\x1a\n\0\0\0",
    }
    record = take_content(study, zipped(archive))
    assert (record.format, record.rejected) == ("ChatGPT export in JSON", 0)
    assert texts(study) == [["Spoken", "Answer"]]
    assert (column(study, "feedback"), column(study, "slice:model")) == (["down"], ["m1"])
    assert column(study, "user_hash") == [user_hash(study.hash_key(), "user-1")]


def test_claude_and_open_webui_leave_out_reasoning(study):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Yes"}]
    messages = [
        {"sender": "human", "text": "Sure?", "files": [{}]},
        {"sender": "assistant", "text": "hm Yes", "content": blocks},
    ]
    take_content(study, [{"uuid": "c", "chat_messages": messages}])
    reply = {"parentId": "q", "role": "assistant", "annotation": {"rating": 1}}
    tree = {
        "q": {"role": "user", "content": "Sum?"},
        "a": reply | {"content": '<details type="reasoning">hm</details>\nFour'},
        "b": reply | {"content": "Five"},
    }
    take_content(study, [{"id": "w", "chat": {"history": {"messages": tree, "currentId": "a"}}}])
    assert texts(study) == [["Sure?\n[file referred to, not shown]", "Yes"], ["Sum?", "Four"]]
    assert column(study, "feedback") == [None, "up"]


def test_a_graph_session_is_joined_across_pages_and_imports(study, tmp_path):
    card = {
        "contentType": "application/vnd.microsoft.card.adaptive",
        "content": json.dumps({"body": [{"text": "Done"}]}),
    }
    html = {"contentType": "html", "content": '<attachment id="1"></attachment>'}
    items = [
        graph_item("s", 1, "userPrompt", "Recap", contexts=[{"contextType": "TeamsMeeting"}]),
        graph_item("s", 1, "aiResponse", "", body=html, attachments=[card]),
        graph_item("s", 7, "userPrompt", "yes"),
        graph_item("s", 8, "aiResponse", "", body={"contentType": "html", "content": "<p>a &lt; b</p>"}),
        graph_item("s", 9, "userPrompt", "yes"),
    ]
    take_content(study, {"@odata.count": 1, "value": [items[1]], "@odata.nextLink": "next"})
    assert study_population(study)["exclusion"].to_list() == ["a reply whose prompt has not been imported"]
    for number, page in enumerate([[items[4], items[0]], [items[3], items[2]], []]):
        write(tmp_path / f"pages/{number}.json", {"value": page})
    assert [record.rejected for record in take(study, tmp_path / "pages")] == [0, 0, 0]
    again = take_content(study, {"value": items})
    assert (again.taken, again.added, again.grown, again.known) == (5, 0, 0, 1)
    assert texts(study) == [["Recap\n[meeting referred to, not shown]", "Done", "yes", "a < b", "yes"]]
    assert study_population(study).select("slice:app", "user_turns", "exclusion").rows() == [("Word", 3, None)]


def test_copilot_studio_batches_are_one_conversation(study):
    def row(batch, *said):
        activities = [{"type": "trace", "valueType": "ConversationInfo", "value": {"isDesignMode": True}}]
        activities += [{"type": "message", "from": {"role": role, "id": "u"}, "text": text} for role, text in said]
        return {
            "name": "n",
            "metadata": json.dumps({"BatchId": batch}),
            "content": json.dumps({"activities": activities}),
        }

    record = take_content(study, [row(1, (0, "Sent")), row(0, (0, "Hello"), (1, "Send it"))])
    assert transcripts(study) == {"n": [("assistant", "Hello"), ("user", "Send it"), ("assistant", "Sent")]}
    assert (record.added, record.grown) == (1, 0)
    assert "design_mode" in record.warnings[0]
    excluding = study.with_settings({"population.exclude": {"design_mode": True}})
    assert study_population(excluding)["exclusion"].to_list() == ["design_mode is excluded"]


def test_the_consumer_copilot_csv_runs_backwards_and_its_titles_are_not_stored(study):
    head = "\ufeffConversation,Time,Author,Message\r\n"
    new = "Ana's visa,2026-01-02T10:05:00,AI,A2\r\nAna's visa,2026-01-02T10:05:00,Human,Q2\r\n"
    old = "Ana's visa,2026-01-02T10:00:00,AI,\"A\r\n1\"\r\nAna's visa,2026-01-02T10:00:00,Human,Q1\r\n"
    untitled = "".join(f",2026-01-01T{h}:00:00,AI,R{h}\r\n,2026-01-01T{h}:00:00,Human,P{h}\r\n" for h in (15, 11))
    take_content(study, head + old + untitled)
    assert take_content(study, head + new + old + untitled).grown == 1
    assert texts(study) == [["Q1", "A\n1", "Q2", "A2"], ["P11", "R11"], ["P15", "R15"]]
    assert "Ana" not in repr(study_population(study).rows())


@pytest.mark.parametrize(
    ("sample", "user_turns"),
    [
        ("chatgpt", [3, 2, 2, 3, 7]),
        ("claude", [1, 5]),
        ("copilot_csv", [2, 1]),
        ("copilot_studio", [1, 1, 1, 1, 1, 4, 1, 1, 1]),
        ("graph_aiinteraction", [0, 1, 1]),
        ("openwebui", [1, 1]),
    ],
)
def test_public_samples(study, shared, sample, user_turns):
    take(study, shared / "formats" / sample)
    assert column(study, "user_turns") == user_turns
