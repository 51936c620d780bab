// The step Ranked list: which rows, how many, and the workbook.

import {
  bullets, button, cards, command, downloadButton, dropZone, el, foldout, grid, heading,
  outdatedNotice, problemBox,
} from "./parts.js";
import { readingOptions } from "./reading.js";
import { call, chance, number, say, upload } from "./server.js";

const USUAL_LIMIT = 100;

function firstChoices({ model, has_data }) {
  const rows = ["unlabelled", "not_positive"].find((name) => has_data && model.own_rows[name]) ?? "new";
  return { rows, limit: model.positive ? USUAL_LIMIT : null, reading: {} };
}

function rowSets({ model }) {
  const values = { label: model.label, name: model.positive };
  return [...Object.entries(model.own_rows), ["new", null]].map(([value, count]) => ({
    value,
    title: say(`rows_${value}`, { ...values, count }),
    hint: say(`rows_${value}_hint`, values),
  }));
}

/** Return the columns of the preview that hold the answer, each as its name and a function that gives a cell. */
function answerColumns(model, answer) {
  const text = (value) => (typeof value === "number" ? number(value) : value);
  const prediction = [say("head_prediction"), (row) => el("strong", text(row.prediction))];
  if ("low" in answer) return [prediction, [say("head_range"), (row) => say("from_to", row)]];
  if (!("probability" in answer)) return [prediction];
  const probability = (row) => el("strong", chance(row.probability));
  if (model.positive) return [[say("head_chance_of", { name: model.positive }), probability]];
  return [prediction, [say("head_chance"), probability]];
}

function preview(model, ranked) {
  const answers = answerColumns(model, ranked.first_rows[0].answer);
  const reason = ([column, value, effect]) =>
    effect && el("span.reason", el(effect > 0 ? "span.up" : "span.down", effect > 0 ? "▲" : "▼"), ` ${column}: ${value.replaceAll("(missing)", say("empty"))}`);
  const row = ({ cells, answer, reasons }, n) => [
    String(n + 1),
    ...cells,
    ...answers.map(([, cellOf]) => cellOf(answer)),
    reasons.map(reason),
  ];
  const names = [say("head_rank"), ...ranked.names, ...answers.map(([name]) => name), say("head_reasons")];
  return grid("table.ranked", names, ranked.first_rows.map(row));
}

function result(project) {
  const { ranked, model } = project;
  const box = problemBox();
  const counts = { rows: ranked.rows, of: ranked.of_rows, name: ranked.source };
  const title = el("h2", { id: "ranked", tabIndex: -1 }, say(ranked.rows < ranked.of_rows ? "list_summary" : "list_summary_all", counts));
  const expected = ranked.expected !== null && el("p", say("list_expected", { count: Math.round(ranked.expected), name: model.positive }));
  const rowsBox = problemBox();
  const rowsFile = project.list_choices.rows !== "new" && downloadButton("button", project, "rows", say("download_rows"), rowsBox);
  return el(
    "section.outcome",
    el("div.heading", el("div", title, expected), downloadButton("button.primary", project, "list", say("download_list"), box)),
    box,
    bullets("ul.notice", ranked.warnings),
    el("p.hint", say("list_preview", { count: ranked.first_rows.length }), " ", say("list_arrows")),
    preview(model, ranked),
    ranked.notes.length && foldout("list-notes", say("list_notes"), bullets("ul", ranked.notes)),
    command(ranked.command, el("p.hint", say("list_command")), rowsFile, rowsBox),
  );
}

export function listStep(project, view) {
  const { model } = project;
  const path = `projects/${project.id}`;
  const choices = (view.draft.list ??= project.list_choices ?? firstChoices(project));
  const box = problemBox();

  /** A list that no longer fits the choices must not stay on the page, to be downloaded by mistake. */
  function dropResult() {
    project.ranked = null;
    document.querySelector(".outcome")?.remove();
    document.getElementById("make-list").classList.add("primary");
  }
  async function makeList() {
    if (!document.getElementById("limit").reportValidity()) return;
    dropResult();
    await view.show(await call("PUT", `${path}/list`, choices));
    document.getElementById("ranked")?.focus();
  }
  async function takeFile(file) {
    Object.assign(choices, { rows: "new", reading: {} });
    await view.show(await upload("PUT", `${path}/new-rows`, file));
    document.getElementById("make-list")?.click();
  }
  function chooseRows(rows) {
    choices.rows = rows;
    view.show({ ...project, ranked: null });
  }
  function chooseReading(reading) {
    choices.reading = reading;
    view.show({ ...project, ranked: null });
  }
  const limit = el("input", { id: "limit", type: "number", min: 1, max: 1e9, value: choices.limit ?? "" });
  limit.oninput = () => {
    choices.limit = limit.value ? limit.valueAsNumber : null;
    dropResult();
  };
  const make = button(project.ranked ? "button" : "button.primary", "make-list", say("make_list"), box, makeList);
  limit.addEventListener("keydown", ({ key }) => key === "Enter" && make.click());

  const inUse = project.new_rows && say("file_in_use", { name: project.new_rows });
  const zone = dropZone("choose-new", say("drop_new"), project.has_data ? inUse : inUse ?? say("rows_new_hint"), box, takeFile);
  zone.hidden = choices.rows !== "new"; // it still takes a file that is dropped on the page
  const title = model.positive ? say("list_title_positive", { name: model.positive }) : say(`list_title_${model.task}`);
  return [
    heading(title),
    outdatedNotice(project),
    project.has_data && cards("rows", say("which_rows"), rowSets(project), choices.rows, chooseRows),
    zone,
    !zone.hidden && project.new_rows && readingOptions(project.new_rows, choices.reading, null, chooseReading),
    el("div.field", el("label", { htmlFor: "limit" }, say("limit")), el("div.inline", limit, make), el("p.hint", say("limit_hint"))),
    box,
    project.ranked && result(project),
  ];
}
