// The step Label rows: one row at a time, by key or tap, while the model learns.

import { attempt, downloadButton, el, heading, problemBox, redraw, stepLink } from "./parts.js";
import { call, say } from "./server.js";

const KEYED_CLASSES = 9;
const POLLING_MS = 400;
const ROUGH_POINTS = 4; // a score that may be off by more is said to be rough
const [CHART_WIDTH, CHART_HEIGHT] = [300, 90];

function percent(share) {
  return `${Math.round(100 * share)}%`;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Draw the score as labels were added, on a scale from 0 to 100%. */
function scoreChart(scores) {
  const [first, last] = [scores[0].given, scores.at(-1).given];
  const point = (given, share) => `${(CHART_WIDTH * (given - first)) / (last - first)},${CHART_HEIGHT * (1 - share)}`;
  const line = (name) => svg("polyline", { class: name, points: scores.map((score) => point(score.given, score[name])).join(" ") });
  const caption = say("score_chart", { first, last });
  const chart = svg("svg", { viewBox: `0 0 ${CHART_WIDTH} ${CHART_HEIGHT}`, role: "img", "aria-label": caption }, line("baseline"), line("accuracy"));
  return [chart, el("p.hint", caption)];
}

function scorePanel({ scores, given, unlabelled, is_learning, problem }) {
  const score = scores.at(-1);
  // Agresti and Coull's 95% interval, which stays honest when all of a few rows are right.
  const share = score && (score.accuracy * score.rows + 2) / (score.rows + 4);
  const points = score && Math.round(200 * Math.sqrt((share * (1 - share)) / (score.rows + 4)));
  return [
    el("h2", say("score_title")),
    score
      ? [
          el("p.figure", el("strong", { id: "score" }, percent(score.accuracy))),
          el("p.hint", say("score_text", { rows: score.rows, baseline: percent(score.baseline) }), " ", points > ROUGH_POINTS && say("score_rough", { points })),
          scores.length > 1 && scoreChart(scores),
        ]
      : el("p.hint", say("no_score")),
    problem && el("p.hint", problem),
    el("p", { id: "label-counts" }, say("label_counts", { given, left: unlabelled })),
    el("p.hint.learning", is_learning && say("learning")),
  ];
}

function rowCard(row) {
  if (!row) return el("p", say("all_labelled"));
  const cell = ([name, text, kind]) =>
    el(kind === "text" ? "div.long" : "div", el("dt", name), text ? el("dd", text) : el("dd.hint", say("empty")));
  const why = say(row.at_random ? "row_random" : "row_unsure", { line: String(row.line) });
  return [el("p.hint", { id: "row-number", "data-line": row.line }, why), el("dl", row.cells.map(cell))];
}

function lastAction(last) {
  return last && say(last.label === null ? "last_skipped" : "last_label", { line: String(last.line), label: last.label });
}

export async function labelStep(project, view) {
  const path = `projects/${project.id}/labels`;
  const [card, buttons, side] = [el("div.panel.row-card", { ariaLive: "polite", tabIndex: -1 }), el("div.actions"), el("div")];
  const [saved, box, downloadBox] = [el("p.hint", { role: "status" }), problemBox(), problemBox()];
  const typed = el("input", { id: "other-class", maxLength: 200, autocomplete: "off" });
  let state, polling;
  let isSaving = false;

  /** While the model learns, only the score is drawn again. The row must not change under the user's hand. */
  function drawScore(latest) {
    redraw(side, scorePanel(latest));
    clearTimeout(polling);
    const poll = () => call("GET", path).then(drawScore, (problem) => (box.textContent = problem.message));
    if (latest.is_learning && !view.left.aborted) polling = setTimeout(poll, POLLING_MS);
  }
  function draw(latest) {
    state = latest;
    const keyed = (id, key, text, onclick, isOn) => el("button", { id, type: "button", onclick, disabled: !isOn }, key && el("kbd", key), text);
    const classButton = ([name], n) => keyed(`class-${n}`, n < KEYED_CLASSES && String(n + 1), name, () => give(name), state.row);
    redraw(card, rowCard(state.row));
    redraw(
      buttons,
      el("div.actions.classes", state.classes.map(classButton)),
      keyed("skip", "S", say("skip"), () => give(null), state.row),
      keyed("undo", "U", say("undo"), () => send("DELETE"), state.last),
    );
    typed.placeholder = typed.ariaLabel = say(state.classes.length ? "other_class" : "first_class");
    saved.textContent = lastAction(state.last);
    drawScore(state);
  }
  /** A key that is pressed before the next row shows is dropped, or it would label a row unseen. */
  async function send(method, content) {
    if (isSaving) return;
    isSaving = true;
    await attempt(box, async () => draw(await call(method, path, content)));
    isSaving = false;
  }
  async function give(label) {
    if (state.row) await send("POST", { line: state.row.line, at_random: state.row.at_random, label });
  }
  async function giveTyped(event) {
    event.preventDefault();
    if (typed.value.trim()) await give(typed.value);
    if (box.textContent) return;
    typed.value = "";
    if (state.classes.length > 1) card.focus({ preventScroll: true }); // the keys work again
  }
  function onKey(event) {
    if (event.target === typed || event.repeat || event.altKey) return;
    // With a Korean keyboard, the S key types ㄴ. Its code is the same.
    const id = event.ctrlKey || event.metaKey ? { KeyZ: "undo" }[event.code] : { KeyS: "skip", KeyU: "undo" }[event.code];
    const isDigit = /^[1-9]$/.test(event.key) && !event.ctrlKey && !event.metaKey;
    document.getElementById(isDigit ? `class-${event.key - 1}` : id)?.click();
  }

  draw(await call("GET", path));
  addEventListener("keydown", onKey, { signal: view.left });
  const form = el("form.inline", { onsubmit: giveTyped }, typed, el("button", say("give_label")));
  const next = [
    downloadButton("button", project, "labelled", say("download_labelled"), downloadBox),
    stepLink("a.button.primary", project, "train", say("to_training")),
  ];
  return [
    heading(say("label_title", { name: project.data.settled.label }), say("label_text")),
    el(
      "div.labelling",
      el("div", card, el("div.answers", buttons, saved, box), form),
      el("aside.panel", side, el("div.actions", next), downloadBox),
    ),
  ];
}
