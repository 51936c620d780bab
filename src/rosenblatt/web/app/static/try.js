// The step Try a row: a form with the model's columns, and the answer as they change.

import { attempt, el, foldout, heading, modelNotices, problemBox, redraw, select } from "./parts.js";
import { Problem, call, chance, number, say, tabMemory } from "./server.js";

const SLIDER_STEPS = 100;

/** Return a round step for a slider, such as 0.1 or 100. Whole numbers keep whole steps. */
function stepOf({ low, high, usual }) {
  const step = 10 ** Math.floor(Math.log10((high - low) / SLIDER_STEPS));
  return [low, high, usual].every(Number.isInteger) ? Math.max(1, step) : step;
}

function numberControls(field, id, cell, set) {
  // A real row's cell may be written as 1,200 or 5 kg. It then stays text, which is read as in its file.
  const isPlain = typeof cell !== "string" || /^(-?\d+(\.\d+)?)?$/.test(cell);
  const input = el("input", { id, type: isPlain ? "number" : "text", step: "any", value: cell ?? "" });
  const hasRange = field.low < field.high;
  const slider = hasRange && el("input", { type: "range", tabIndex: -1, ariaLabel: say("slider", field) });
  input.oninput = () => {
    if (!isPlain) return set(input.value);
    if (slider) slider.value = input.value;
    set(input.validity.badInput ? NaN : input.value === "" ? null : input.valueAsNumber);
  };
  if (slider) {
    const step = stepOf(field);
    const min = Number((Math.ceil(field.low / step) * step).toPrecision(12));
    Object.assign(slider, { min, max: field.high, step, value: String(cell ?? field.usual).replace(/[^\d.e-]/g, "") });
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
  if (field.kind === "date" && /^(\d{4}-\d\d-\d\d)?$/.test(cell)) return el("input", { id, type: "date", value: cell, oninput });
  if (field.category_count && field.category_count === field.categories.length) {
    const names = [...new Set([...field.categories, cell, ""])];
    return select(id, names.map((name) => [name, name || say("empty")]), cell, set);
  }
  const suggestions = el("datalist", { id: `${id}-values` }, field.categories.map((name) => el("option", name)));
  return [el("input", { id, list: suggestions.id, value: cell, oninput }), suggestions];
}

/** Write an answer of several labels, as in "billing, urgent (91%, 64%)". */
export function labelsWithChances({ prediction, probabilities }) {
  if (!prediction) return say("no_labels");
  return probabilities ? `${prediction} (${probabilities.split(", ").map(Number).map(chance).join(", ")})` : prediction;
}

/** Write an answer on one line. */
function shortAnswer(model, answer) {
  const { prediction, probability } = answer;
  if (model.task === "amount") return number(prediction);
  if (model.task === "labels") return labelsWithChances(answer);
  if (probability === undefined) return prediction;
  return model.positive ? chance(probability) : `${prediction} ${chance(probability)}`;
}

function headline(model, answer) {
  const { prediction, probability, low, high } = answer;
  const figure = (value, meaning) => el("p.figure", el("strong", value), " ", meaning);
  const label = model.label ?? say("new_column_default");
  if (model.task === "amount") {
    const range = low !== undefined && el("p.hint", say("range", { low, high }));
    return [figure(number(prediction), say("predicted_label", { label })), range];
  }
  if (probability === undefined) return figure(shortAnswer(model, answer), say("predicted_label", { label }));
  return [
    figure(chance(probability), say("chance_of", { label, name: model.positive ?? prediction })),
    el("p.hint", say("predicted", { name: prediction })),
  ];
}

function effectText(model, effect) {
  if (model.unit === "factor") return `× ${Number(Math.exp(effect).toPrecision(3))}`;
  const signed = (effect > 0 ? "+" : "−") + number(Math.abs(effect));
  if (model.unit === "score") return say("points", { value: signed });
  if (model.unit !== "log-odds") return signed;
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
  const title = model.task === "classes" ? say("reasons_for", { name: model.positive ?? answer.prediction }) : say(`reasons_${model.task}`);
  const oddsHint = model.positive || model.task === "labels" ? "odds_hint" : "class_odds_hint";
  const hint = say({ "log-odds": oddsHint, score: "points_hint" }[model.unit] ?? "pattern_hint");
  return [el("h2", title), el("ul.reasons", reasons.map(line)), el("p.hint.footnote", hint)];
}

/** A foldout in which to search the file for a row. `take` gets the row's title and cells. */
function rowPicker(project, take) {
  const [found, box] = [el("div"), problemBox()];
  const query = el("input", { id: "find-row", type: "search", maxLength: 200, autocomplete: "off", oninput: search });
  query.placeholder = query.ariaLabel = say("find_row");
  function line({ line, title, cells }) {
    const text = `${say("row_line", { line: String(line) })} · ${title}`;
    function onclick() {
      element.open = false;
      take(text, cells);
    }
    return el("button", { id: `pick-${line}`, type: "button", onclick }, text);
  }
  function search() {
    const asked = query.value;
    attempt(box, async () => {
      const rows = await call("GET", `projects/${project.id}/rows`, undefined, { query: asked });
      if (asked === query.value) redraw(found, rows.length ? el("div.found", rows.map(line)) : el("p.hint", say("no_rows_found")));
    });
  }
  const element = foldout("pick-row", say("pick_row"), query, found, box);
  element.ontoggle = () => element.open && search();
  return element;
}

export async function tryStep(project, view) {
  const { model } = project;
  const path = `projects/${project.id}/form`;
  const fields = await call("GET", path);
  const memoryKey = `row ${model.version}`;

  /** Return the form's state for a row: what it is, its cells at the start, and its cells now. */
  function startingAt(title, byName) {
    const start = fields.map(({ name, usual }) => (byName ? (byName[name] ?? "") : usual));
    return { title, start, cells: [...start], isReal: Boolean(byName) };
  }
  function take(title, byName) {
    tabMemory.set(memoryKey, startingAt(title, byName));
    view.show(project);
  }
  const [list, rank] = view.details.splice(0);
  if (list) {
    const byName = await call("GET", `projects/${project.id}/lists/${encodeURIComponent(list)}/rows/${Number(rank)}`);
    const shown = project.ranked?.id === list ? project.ranked.first_rows[rank - 1].cells : [];
    tabMemory.set(memoryKey, startingAt(say("listed_row", { rank, title: shown.join(" · ").slice(0, 120) }), byName));
    history.replaceState(null, "", `#/${project.id}/try`); // so that Reload keeps the user's changes
  }
  const row = tabMemory.get(memoryKey) ?? startingAt(say("typical_row"));
  const { start, cells } = row;
  const isChanged = (n) => String(cells[n] ?? "") !== String(start[n] ?? "");
  const answerFor = (values) => call("POST", path, { cells: Object.fromEntries(fields.map(({ name }, n) => [name, values[n]])) });
  const atStart = await answerFor(start).catch(() => null); // the form then says what is wrong with the row
  const remarks = fields.map(() => el("p.remark", { role: "status" }));
  const earlierCells = fields.map(() => el("p.hint.was"));
  const [answerBox, reasonBox] = [el("div", { role: "status" }), el("div")];
  const result = el("div.panel.result", answerBox, reasonBox);
  let [isAsking, hasChanged] = [false, false];

  function beforeChanges() {
    fields.forEach((_, n) => (earlierCells[n].textContent = isChanged(n) ? say("was", { value: String(start[n] ?? "") || say("empty") }) : ""));
    if (!atStart || !fields.some((_, n) => isChanged(n))) return null;
    function onclick() {
      tabMemory.set(memoryKey, { ...row, cells: start });
      view.show(project);
    }
    const before = say("before_change", { answer: shortAnswer(model, atStart.answer) });
    return el("p.before", el("span", { id: "before" }, before), " ", el("button.link", { id: "undo-changes", type: "button", onclick }, say("undo_changes")));
  }
  function showRemarks(byColumn) {
    fields.forEach(({ name }, n) => (remarks[n].textContent = Object.hasOwn(byColumn, name) ? byColumn[name] : ""));
  }
  async function askOnce() {
    try {
      const unreadable = fields.find((_, n) => Number.isNaN(cells[n]));
      if (unreadable) throw new Problem(say("not_a_number"), unreadable.name);
      const tried = await answerFor(cells);
      redraw(answerBox, headline(model, tried.answer), beforeChanges());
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
      tabMemory.set(memoryKey, row);
      ask();
    }
    const id = `cell-${n}`;
    return el("div.field", el("label", { htmlFor: id }, field.name), controls(field, id, cells[n], set), earlierCells[n], remarks[n]);
  }
  await ask();
  const reset = row.isReal && el("button", { id: "reset", type: "button", onclick: () => take(say("typical_row")) }, say("reset"));
  return [
    heading(say("try_title"), say("try_text"), ...(reset ? [reset] : [])),
    modelNotices(project),
    (project.has_data || project.new_file) && rowPicker(project, take),
    el("p", el("strong", { id: "tried-row" }, row.title)),
    el("div.side-by-side", result, el("div.fields", fields.map(line))),
  ];
}
