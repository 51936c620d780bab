// The step Label rows: one row at a time, by key or tap, while the model learns.

import { choicesAreSaved, saveInTurn } from "./data.js";
import { classMending, givenLabels, labelsText } from "./label_mending.js";
import { scorePanel } from "./label_score.js";
import { attempt, downloadButton, el, finishTyping, heading, problemBox, redraw, stepLink } from "./parts.js";
import { Problem, call, say, tabMemory } from "./server.js";
import { severalLabels } from "./train.js";

const KEYED_CLASSES = 9;
const POLLING_MS = 400;
const KEPT_EDITS = 200;
const NO_LABELS = "[]"; // the label of a row to which none of several applies

function rowCard(row) {
  if (!row) return el("p", say("all_labelled"));
  const cell = ([name, text, kind]) =>
    el(kind === "text" ? "div.long" : "div", el("dt", name), text ? el("dd", text) : el("dd.hint", say("empty")));
  const whyNew = row.at_random ? "random" : "unsure";
  const why = say(`row_${row.state === "new" ? whyNew : row.state}`, { line: String(row.line), label: labelsText(row.names) });
  return [el("p.hint", { id: "row-number", "data-line": row.line }, why), el("dl", row.cells.map(cell))];
}

/** Return the ID of the control that a key stands for. With a Korean keyboard S types ㄴ, but its code is the same. */
function controlFor({ code, key, ctrlKey, metaKey, shiftKey }) {
  if (ctrlKey || metaKey) return { KeyZ: shiftKey ? "redo" : "undo", KeyY: "redo" }[code];
  const digit = /^[1-9]$/.test(key) ? key : key === "Process" && code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1];
  if (digit) return `class-${digit - 1}`;
  return { KeyS: "skip", KeyU: "undo", KeyR: "redo", KeyN: "other-class" }[code];
}

export async function labelStep(project, view) {
  const path = `projects/${project.id}/labels`;
  const { label, reading } = project.data.settled;
  const [card, buttons, side, several] = [el("div.panel.row-card", { ariaLive: "polite", tabIndex: -1 }), el("div.actions"), el("div"), el("div")];
  const [saved, box, downloadBox] = [el("p.hint", { role: "status" }), problemBox(), problemBox()];
  const typed = el("input", { id: "other-class", maxLength: 200, autocomplete: "off" });
  const filled = el("div.filled", downloadButton("button", project, "filled", say("download_filled"), downloadBox), el("p.hint", say("filled_hint")));
  const given = givenLabels(path, reopen);
  const mending = classMending(rename);
  // Each tab keeps its own edits, so that Undo never takes back what another has done.
  const editsKey = `edits ${project.id} ${reading.sheet} ${label}`;
  const edits = tabMemory.get(editsKey) ?? { undo: [], redo: [] };
  let state, polling;
  let ticked = []; // the labels chosen for this row so far, if it may have several
  let isSaving = false;

  /** While the model learns, only the score is drawn again. The row must not change under the user's hand. */
  function drawScore(latest) {
    redraw(side, scorePanel(latest));
    clearTimeout(polling);
    const shown = state;
    const poll = () => call("GET", path).then((now) => shown === state && drawScore(now), (problem) => (box.textContent = problem.message));
    if (latest.is_learning && !view.left.aborted) polling = setTimeout(poll, POLLING_MS);
  }
  function drawButtons() {
    const keyed = (id, key, text, onclick, isOn) => el("button", { id, type: "button", onclick, disabled: !isOn }, key && el("kbd", key), text);
    function classButton({ key, name }) {
      const element = keyed(`class-${key - 1}`, key <= KEYED_CLASSES && String(key), name, () => pick(name), state.row);
      if (state.takes_several) element.ariaPressed = String(ticked.includes(name));
      return element;
    }
    const unsaved = ticked.filter((name) => !state.classes.some((known) => known.name === name));
    const save = keyed("save-labels", "Enter", say(ticked.length ? "save_labels" : "save_none"), () => give(ticked), state.row);
    save.classList.add("primary");
    redraw(
      buttons,
      el("div.actions.classes", state.classes.map(classButton), unsaved.map((name) => el("button", { type: "button", ariaPressed: "true", onclick: () => pick(name) }, name))),
      state.takes_several && save,
      keyed("skip", "S", say("skip"), () => give(null), state.row),
      keyed("undo", "U", say("undo"), () => replay("undo", "redo"), edits.undo.length),
      edits.redo.length && keyed("redo", "R", say("redo"), () => replay("redo", "undo"), true),
    );
  }
  function draw(latest) {
    state = latest;
    ticked = state.row?.names ?? [];
    redraw(card, rowCard(state.row));
    drawButtons();
    redraw(several, severalLabels(state.takes_several, chooseTask));
    typed.placeholder = typed.ariaLabel = say(state.classes.length ? "other_class" : "first_class");
    filled.hidden = !state.can_fill;
    given.update(state.classes);
    mending.update(state.classes);
    drawScore(state);
  }
  /** Draw what `request` gives, and say `done`. A key that comes before the next row shows is dropped. */
  async function send(request, done, problems = box) {
    if (isSaving) return false;
    isSaving = true;
    await attempt(problems, async () => {
      const latest = await request();
      if (latest.edit) Object.assign(edits, { undo: [...edits.undo, latest.edit].slice(-KEPT_EDITS), redo: [] });
      draw(latest);
      saved.textContent = done?.(latest) ?? "";
    });
    tabMemory.set(editsKey, edits);
    isSaving = false;
    return !problems.textContent;
  }
  /** `names` are the row's labels, or null to skip it. */
  function give(names) {
    if (!state.row) return false;
    const { line, at_random } = state.row;
    const [first = NO_LABELS, ...further] = names ?? [null];
    function done({ edit }) {
      const [entry] = edit.after.entries; // with each class as it was first spelled
      const text = labelsText(entry.label === NO_LABELS ? [] : [entry.label, ...entry.further]);
      return say(names ? "last_label" : "last_skipped", { line: String(line), label: text });
    }
    return send(() => call("POST", path, { line, at_random, label: first, further }), done);
  }
  function pick(name) {
    if (!state.takes_several) return give([name]);
    ticked = ticked.includes(name) ? ticked.filter((other) => other !== name) : [...ticked, name];
    drawButtons();
    return true;
  }
  /** Take the last edit from one of the two piles, carry out its opposite, and put that on the other pile. */
  function replay(from, to) {
    async function request() {
      const { before, after } = edits[from].at(-1);
      const opposite = { before: after, after: before };
      try {
        const latest = await call("POST", `${path}/edit`, opposite);
        edits[from].pop();
        edits[to].push(opposite);
        return latest;
      } catch (problem) {
        if (problem instanceof Problem && problem.isRefusal) edits[from].pop(); // it must not block earlier ones
        drawButtons();
        throw problem;
      }
    }
    return send(request, () => say(from === "undo" ? "undone" : "redone"));
  }
  function rename(old, name, problems) {
    return send(() => call("POST", `${path}/renaming`, { old, new: name }), () => say("renamed", { old, new: name }), problems);
  }
  async function reopen(line) {
    await send(() => call("GET", path, undefined, { line }));
    card.focus();
  }
  async function chooseTask(changes) {
    saveInTurn(`projects/${project.id}/choices`, { ...project.choices, ...changes }, box, () => {});
    await choicesAreSaved();
    await send(() => call("GET", path, undefined, state.row ? { line: state.row.line } : {}));
    card.focus({ preventScroll: true });
  }
  async function giveTyped(event) {
    event.preventDefault();
    const name = finishTyping(typed);
    if (name && !(await pick(name))) return typed.focus();
    typed.value = "";
    card.focus({ preventScroll: true }); // the keys work again
  }
  function onKey(event) {
    if (event.target.matches("input:not([type=checkbox]), select") || event.repeat || event.altKey) return;
    const isSave = event.key === "Enter" && event.target.matches(".row-card, h1, body");
    const control = document.getElementById(isSave ? "save-labels" : controlFor(event));
    if (!control) return;
    event.preventDefault();
    if (control === typed) typed.focus();
    else control.click();
  }

  draw(await call("GET", path));
  addEventListener("keydown", onKey, { signal: view.left });
  const form = el("form.inline", { onsubmit: giveTyped }, el("kbd", "N"), typed, el("button", { id: "give-typed" }, say("give_label")));
  const next = [filled, stepLink("a.button.primary", project, "train", say("to_training"))];
  return [
    heading(say("label_title", { name: label }), say("label_text")),
    el(
      "div.labelling",
      el("div", el("div", card, el("div.answers", buttons, saved, box)), form, several, mending.element, given.element),
      el("aside.panel", side, el("div.actions", next), downloadBox),
    ),
  ];
}
