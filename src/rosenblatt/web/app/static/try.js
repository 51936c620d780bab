// The step Try a row: a form with the model's columns, and the answer as they change.

import { el, heading, outdatedNotice, redraw, select } from "./parts.js";
import { Problem, call, chance, number, say } from "./server.js";

const SLIDER_STEPS = 100;

/** Return a round step for a slider, such as 0.1 or 100. Whole numbers keep whole steps. */
function stepOf({ low, high, usual }) {
  const step = 10 ** Math.floor(Math.log10((high - low) / SLIDER_STEPS));
  return [low, high, usual].every(Number.isInteger) ? Math.max(1, step) : step;
}

function numberControls(field, id, cell, set) {
  const input = el("input", { id, type: "number", step: "any", value: cell ?? "" });
  const hasRange = field.low < field.high;
  const slider = hasRange && el("input", { type: "range", tabIndex: -1, ariaLabel: say("slider", field) });
  input.oninput = () => {
    if (slider) slider.value = input.value;
    set(input.validity.badInput ? NaN : input.value === "" ? null : input.valueAsNumber);
  };
  if (slider) {
    const step = stepOf(field);
    const min = Number((Math.ceil(field.low / step) * step).toPrecision(12));
    Object.assign(slider, { min, max: field.high, step, value: cell ?? field.usual });
    slider.oninput = () => {
      input.value = slider.value;
      set(slider.valueAsNumber);
    };
  }
  return el("div.with-slider", input, slider);
}

function controls(field, id, cell, set) {
  const oninput = ({ target }) => set(target.value);
  if (field.kind === "number") return numberControls(field, id, cell, set);
  if (field.kind === "text") return el("textarea", { id, rows: 3, value: cell, oninput });
  if (field.kind === "date") return el("input", { id, type: "date", value: cell, oninput });
  if (field.category_count && field.category_count === field.categories.length) {
    return select(id, [...field.categories.map((name) => [name, name]), ["", say("empty")]], cell, set);
  }
  const suggestions = el("datalist", { id: `${id}-values` }, field.categories.map((name) => el("option", name)));
  return [el("input", { id, list: suggestions.id, value: cell, oninput }), suggestions];
}

function headline(model, { prediction, probability, low, high }) {
  const figure = (value, meaning) => el("p.figure", el("strong", value), " ", meaning);
  const label = model.label ?? say("new_column_default");
  if (model.task === "amount") {
    const range = low !== undefined && el("p.hint", say("range", { low, high }));
    return [figure(number(prediction), say("predicted_label", { label })), range];
  }
  if (probability === undefined) return figure(prediction, say("predicted_label", { label }));
  return [
    figure(chance(probability), say("chance_of", { label, name: model.positive ?? prediction })),
    el("p.hint", say("predicted", { name: prediction })),
  ];
}

function effectText(model, effect) {
  if (model.unit === "factor") return `× ${Number(Math.exp(effect).toPrecision(3))}`;
  if (model.unit !== "log-odds") return (effect > 0 ? "+" : "−") + number(Math.abs(effect));
  return say(effect > 0 ? "odds_up" : "odds_down", { factor: Number(Math.exp(Math.abs(effect)).toPrecision(2)) });
}

function reasonList(model, { answer, reasons }) {
  if (!reasons.length) return null;
  // For log-odds the scale has a floor, so that a small effect looks small.
  const largest = Math.max(...reasons.map(([, , effect]) => Math.abs(effect)), model.unit === "log-odds" ? 1.5 : 0);
  function line([column, value, effect]) {
    const bar = el(effect > 0 ? "span.up" : "span.down");
    bar.style.width = `${(50 * Math.abs(effect)) / largest}%`;
    const cell = value.replaceAll("(missing)", say("empty"));
    return el("li", el("span", `${column}: `, el("strong", cell)), el("span.bar-line", bar), el("span.effect", effectText(model, effect)));
  }
  const title = model.task === "amount" ? say("reasons_amount") : say("reasons_for", { name: model.positive ?? answer.prediction });
  const oddsHint = model.positive ? "odds_hint" : "class_odds_hint";
  const hint = say(model.unit === "log-odds" ? oddsHint : "pattern_hint");
  return [el("h2", title), el("ul.reasons", reasons.map(line)), el("p.hint.footnote", hint)];
}

export async function tryStep(project, view) {
  const { model } = project;
  const path = `projects/${project.id}/form`;
  const fields = await call("GET", path);
  const storeKey = `row-${model.version}`; // so that the row survives Reload and Back
  const stored = JSON.parse(sessionStorage.getItem(storeKey));
  const cells = stored ?? fields.map((field) => field.usual);
  const remarks = fields.map(() => el("p.remark", { role: "status" }));
  const [answerBox, reasonBox] = [el("div", { role: "status" }), el("div")];
  const result = el("div.panel.result", answerBox, reasonBox);
  let [isAsking, hasChanged] = [false, false];

  function showRemarks(byColumn) {
    fields.forEach(({ name }, n) => (remarks[n].textContent = Object.hasOwn(byColumn, name) ? byColumn[name] : ""));
  }
  async function askOnce() {
    try {
      const unreadable = fields.find((_, n) => Number.isNaN(cells[n]));
      if (unreadable) throw new Problem(say("not_a_number"), unreadable.name);
      const tried = await call("POST", path, { cells: Object.fromEntries(fields.map(({ name }, n) => [name, cells[n]])) });
      redraw(answerBox, headline(model, tried.answer));
      redraw(reasonBox, reasonList(model, tried));
      showRemarks(tried.remarks);
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      redraw(answerBox, el("p.problem", problem.column && `${problem.column}: `, problem.message));
      redraw(reasonBox);
      showRemarks({ [problem.column]: problem.message });
    }
  }
  /** One request at a time. Changes that come meanwhile share the next, so the last answer is for the last row. */
  async function ask() {
    hasChanged = true;
    if (isAsking) return;
    isAsking = true;
    while (hasChanged) {
      hasChanged = false;
      await askOnce();
    }
    isAsking = false;
  }
  function line(field, n) {
    function set(cell) {
      cells[n] = cell;
      sessionStorage.setItem(storeKey, JSON.stringify(cells));
      ask();
    }
    const id = `cell-${n}`;
    return el("div.field", el("label", { htmlFor: id }, field.name), controls(field, id, cells[n], set), remarks[n]);
  }
  function reset() {
    sessionStorage.removeItem(storeKey);
    view.show(project);
  }
  await ask();
  return [
    heading(say("try_title"), say("try_text"), el("button", { id: "reset", type: "button", onclick: reset }, say("reset"))),
    outdatedNotice(project),
    el("div.side-by-side", result, el("div.fields", fields.map(line))),
  ];
}
