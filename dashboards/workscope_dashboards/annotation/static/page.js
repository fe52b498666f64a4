// Who is labelling, which conversation is shown, and saving.

import { $, element } from "./dom.js";
import { answerForm } from "./form.js";

const start = await (await fetch("api/start")).json();
const form = answerForm(start.activities, () => save(item.state === "done" && !form.firstOpenStep() ? "done" : "draft"));
let annotator = localStorage.getItem("annotator");
let queue = sessionStorage.getItem("queue") ?? "sample";
let item = null;
let saving = Promise.resolve(true);
let unsaved = false;
let moving = false;

function complain(text) {
  $("#error").textContent = text && text[0].toUpperCase() + text.slice(1);
  $("#error").hidden = !text;
}

async function post(route, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw new Error("The server does not answer. Keep this page open, start `workscope annotate` again, and go on.");
  });
  const reply = await response.json().catch(() => ({ error: `The server answered with status ${response.status}.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// Each save holds the whole answer, and they go one at a time, so the last always wins and mends any that failed.
function save(state) {
  item.state = state;
  const body = JSON.stringify({ annotator, queue, conversation_id: item.conversation_id, answer: item.answer, state });
  unsaved = true;
  $("#saved").textContent = "Saving…";
  const mine = saving.then(async () => {
    const problem = await post("save", body).then(() => "", (error) => error.message);
    complain(problem);
    if (saving === mine) {
      unsaved = Boolean(problem);
      $("#saved").textContent = problem ? "Not saved" : "Saved";
    }
  });
  saving = mine;
}

// Nothing moves on until what is on the page has been saved.
async function move(way, to = queue) {
  if (moving) return;
  moving = $("main").inert = true;
  try {
    await saving;
    if (unsaved) save(item.state);
    await saving;
    if (unsaved) return;
    const reply = await post(way, JSON.stringify({ annotator, queue: to, conversation_id: item?.conversation_id }));
    complain(way === "previous" && !reply.item ? "You have seen no earlier conversation in this queue." : "");
    if (way === "previous" && !reply.item) return;
    ({ annotator, item } = reply);
    queue = to;
    localStorage.setItem("annotator", annotator);
    sessionStorage.setItem("queue", queue);
    showProgress(reply.progress);
    $("main").inert = false;
    showItem();
  } catch (error) {
    complain(error.message);
    if (!item) showOnly("#welcome");
  } finally {
    moving = $("main").inert = false;
    if (item && !$("main").contains(document.activeElement)) form.focus(form.firstOpenStep());
  }
}

function showOnly(selector) {
  for (const part of ["#welcome", "#finished", "main"]) $(part).hidden = part !== selector;
  $("#queues").hidden = $("#who").hidden = selector === "#welcome";
  if (selector === "#welcome") $("#name").focus();
}

function showProgress(progress) {
  for (const [name, { done, size }] of Object.entries(progress)) {
    $(`[data-queue=${name}]`).ariaPressed = String(name === queue);
    $(`[data-queue=${name}] span`).textContent = `${done.toLocaleString()} of ${size.toLocaleString()}`;
  }
  $("#who").textContent = `${annotator}: ${progress[queue].yours.toLocaleString()} done`;
}

function showItem() {
  showOnly(item ? "main" : "#finished");
  if (!item) return;
  const turns = item.messages.map(({ role, text }, place) => {
    const cited = (item.cited ?? []).filter(({ turn }) => turn === place + 1).map(({ iwa_id }) => form.nameOf(iwa_id));
    const heading = `${place + 1} · ${role === "user" ? "User" : "Assistant"}`;
    return element(
      "article",
      { id: `turn-${place + 1}`, className: cited.length ? `${role} cited` : role },
      element("h3", {}, heading, ...(cited.length ? [element("mark", {}, `Cited for: ${[...new Set(cited)].join("; ")}`)] : [])),
      element("p", { dir: "auto" }, text),
    );
  });
  $("#transcript").replaceChildren(element("p", { id: "conversation", className: "quiet" }, item.conversation_id), ...turns);
  $("#transcript").scrollTop = $("#steps").scrollTop = 0;
  $("#doubt").hidden = queue !== "review";
  $("#reason").textContent = item.reason ?? "It gave no reason.";
  form.show(item);
}

const actions = {
  previous: () => $("#welcome").hidden && move("previous"),
  guide: () => $("#guide").showModal(),
  skip() {
    if (!item || moving) return;
    if (item.state !== "done") save("skipped");
    move("next");
  },
  finish() {
    if (form.firstOpenStep()) return form.focus(form.firstOpenStep());
    save("done");
    move("next");
  },
};

for (const button of document.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
for (const button of document.querySelectorAll("[data-queue]")) button.onclick = () => move("next", button.dataset.queue);
$("#open-guide").onclick = actions.guide;
$("#who").onclick = async () => {
  await saving;
  if (unsaved) return;
  item = null;
  showOnly("#welcome");
};
$("#welcome").onsubmit = (event) => {
  event.preventDefault();
  annotator = $("#name").value;
  move("next");
};
document.onkeydown = (event) => {
  if ($("#guide").open) return;
  const action = event.altKey && !event.ctrlKey && { KeyP: "previous", KeyS: "skip", KeyG: "guide" }[event.code];
  const pages = { PageDown: 1, PageUp: -1 }[event.key];
  if (action) event.repeat || actions[action]();
  else if (pages) $("#transcript").scrollBy(0, pages * 0.8 * $("#transcript").clientHeight);
  else return;
  event.preventDefault();
};
window.onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};

$("#title").textContent = start.title;
$("#needed").textContent = start.needed;
$("#people").append(...start.people.map((value) => element("option", { value })));
if (annotator) move("next");
else showOnly("#welcome");
