// The answer's four steps. The form changes `answer` in place, and calls `changed` after each step.

import { $, element } from "./dom.js";
import { searcher } from "./search.js";

const SIDES = ["user", "ai"];
const SCOPES = ["none", "minimal", "limited", "moderate", "significant", "complete"];
const OPTIONS = { completion: ["full", "partial", "none", "unobservable"], use: ["work", "study", "personal", "unclear"] };
const STEPS = [...SIDES, ...Object.keys(OPTIONS)];
const NO_MATCH = { name: "No match on this side", title: "", description: "Small talk, noise or a refusal." };

const digit = (event) => (event.altKey || event.ctrlKey || event.metaKey ? NaN : parseInt(event.key, 10));
const button = (label, pressed, onclick, more = {}) =>
  element("button", { type: "button", tabIndex: -1, ariaPressed: String(pressed), onclick, ...more }, ...label);

export function answerForm(activities, changed) {
  const search = searcher(activities);
  const byId = new Map(activities.map((activity) => [activity.iwa_id, activity]));
  const pickers = Object.fromEntries(SIDES.map((side) => [side, picker(side)]));
  let answer = {};
  let cited = [];

  const isOpen = (step) => answer[step] === null || (SIDES.includes(step) && answer[step].some(({ scope }) => scope === null));

  function focus(step) {
    const target = step ? ($(`#${step} .unscoped`) ?? $(`#${step} input`) ?? $(`#${step}`)) : $("#finish");
    target.focus();
    if (step) $(`#${step}`).scrollIntoView({ block: "nearest" });
  }

  function set(step, value, then) {
    answer[step] = value;
    draw();
    focus(then);
    changed();
  }

  const after = (step) => STEPS[STEPS.indexOf(step) + 1];

  function chosenRow(side, match) {
    const { name, title } = byId.get(match.iwa_id);
    const setScope = (scope) => set(side, answer[side].map((it) => (it === match ? { ...it, scope } : it)), side);
    const remove = () => {
      const rest = answer[side].filter((it) => it !== match);
      set(side, rest.length ? rest : null, side);
    };
    const turn = cited.find((it) => it.side === side && it.iwa_id === match.iwa_id)?.turn;
    const showTurn = () => $(`#turn-${turn}`)?.scrollIntoView({ block: "start" });
    const onkeydown = (event) => {
      if (digit(event) < SCOPES.length) setScope(digit(event));
      else if (event.key === "Delete" || event.key === "Backspace") remove();
      else return;
      event.preventDefault();
    };
    const scopes = SCOPES.map((word, scope) => button([String(scope)], match.scope === scope, () => setScope(scope), { title: word }));
    return element(
      "li",
      { tabIndex: 0, className: match.scope === null ? "unscoped" : "", onkeydown },
      element("span", { className: "name", title }, name, ...(turn ? [button([`turn ${turn}`], false, showTurn, { className: "link" })] : [])),
      element("span", { className: "quiet" }, SCOPES[match.scope] ?? "Scope?"),
      element("span", { className: "scopes" }, ...scopes),
      button(["×"], false, remove, { ariaLabel: `Remove ${name}`, className: "link" }),
      ...(match.scope === null ? [element("small", {}, SCOPES.map((word, scope) => `${scope} ${word}`).join(" · "))] : []),
    );
  }

  function picker(side) {
    const input = $(`#${side} input`);
    const list = $(`#${side} .results`);
    let found = [];
    let current = -1;

    function highlight(place) {
      list.children[current]?.setAttribute("aria-selected", "false");
      current = Math.min(place, found.length - 1);
      list.children[current]?.setAttribute("aria-selected", "true");
      list.children[current]?.scrollIntoView({ block: "nearest" });
      input.setAttribute("aria-activedescendant", list.children[current]?.id ?? "");
    }

    function choose(activity) {
      input.value = "";
      if (activity === NO_MATCH) set(side, [], after(side));
      else set(side, [...(answer[side] ?? []), { iwa_id: activity.iwa_id, scope: null }], side);
    }

    function refresh() {
      const taken = new Set(answer[side]?.map(({ iwa_id }) => iwa_id));
      const browsing = !input.value.trim();
      found = [...(browsing && !taken.size ? [NO_MATCH] : []), ...search(input.value).filter(({ iwa_id }) => !taken.has(iwa_id))];
      const option = (activity, place) =>
        element(
          "li",
          { id: `${side}-option-${place}`, role: "option", onclick: () => choose(activity) },
          element("b", {}, activity.name),
          ` ${activity.title}`,
          element("small", {}, activity.description),
        );
      list.replaceChildren(...found.map(option));
      list.scrollTop = 0;
      current = -1;
      highlight(browsing ? -1 : 0);
      input.placeholder = answer[side] ? "Add another, or Enter to go on" : `Search ${activities.length} activities`;
    }

    input.oninput = refresh;
    input.onfocus = () => {
      // The list stays open until the other opens, so that nothing moves under a click.
      for (const other of SIDES) $(`#${other} input`).ariaExpanded = String(other === side);
    };
    input.onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "ArrowDown") highlight(current + 1);
      else if (event.key === "ArrowUp") highlight(Math.max(current - 1, -1));
      else if (event.key === "Enter" && found[current]) choose(found[current]);
      else if (event.key === "Enter" && answer[side] && !input.value.trim()) focus(isOpen(side) ? side : after(side));
      else return;
      event.preventDefault();
    };
    return { input, refresh };
  }

  for (const [step, options] of Object.entries(OPTIONS)) {
    $(`#${step}`).onfocus = (event) => {
      if (event.target.matches(":focus-visible")) for (const side of SIDES) pickers[side].input.ariaExpanded = "false";
    };
    $(`#${step}`).onkeydown = (event) => {
      if (options[digit(event) - 1]) set(step, options[digit(event) - 1], after(step));
      else if (event.key === "Enter" && answer[step]) focus(after(step));
      else return;
      event.preventDefault();
    };
  }

  function draw() {
    for (const side of SIDES) {
      const rows = answer[side]?.length === 0 ? [element("li", {}, NO_MATCH.name)] : (answer[side] ?? []).map((match) => chosenRow(side, match));
      $(`#${side} .chosen`).replaceChildren(...rows);
      pickers[side].refresh();
    }
    for (const [step, options] of Object.entries(OPTIONS)) {
      const one = (word, place) => button([element("kbd", {}, String(place + 1)), ` ${word}`], answer[step] === word, () => set(step, word, after(step)));
      $(`#${step} .options`).replaceChildren(...options.map(one));
    }
    for (const step of STEPS) $(`#${step}`).classList.toggle("answered", !isOpen(step));
  }

  return {
    nameOf: (id) => byId.get(id).name,
    firstOpenStep: () => STEPS.find(isOpen),
    focus,
    show(item) {
      answer = item.answer;
      cited = item.cited ?? [];
      for (const side of SIDES) pickers[side].input.value = "";
      draw();
      focus(STEPS.find(isOpen) ?? STEPS[0]);
    },
  };
}
