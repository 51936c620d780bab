// The step Ranked list: which rows, how many, and the workbook. Every list that was made is kept.

import { choicesAreSaved, saveInTurn } from "./data.js";
import { fileCheck, fileFits } from "./new_file.js";
import {
  bullets, button, cards, command, dropZone, el, foldout, grid, heading, modelNotices, problemBox, redraw, stepLink,
} from "./parts.js";
import { call, chance, download, number, say, upload } from "./server.js";
import { labelsWithChances } from "./try.js";

function rowSets({ model }) {
  const values = { label: model.label, name: model.positive };
  const ahead = model.can_look_ahead ? [["ahead", null]] : [];
  return [...ahead, ...Object.entries(model.own_rows), ["new", null]].map(([value, count]) => ({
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
  if ("probabilities" in answer) return [[say("head_prediction"), (row) => el("strong", labelsWithChances(row))]];
  if (!("probability" in answer)) return [prediction];
  const probability = (row) => el("strong", chance(row.probability));
  if (model.positive) return [[say("head_chance_of", { name: model.positive }), probability]];
  return [prediction, [say("head_chance"), probability]];
}

function preview(project, ranked, isAhead) {
  const answers = answerColumns(project.model, ranked.first_rows[0].answer);
  const reason = ([column, value, effect]) =>
    effect && el("span.reason", el(effect > 0 ? "span.up" : "span.down", effect > 0 ? "▲" : "▼"), ` ${column}: ${value.replaceAll("(missing)", say("empty"))}`);
  function tryLink(rank) {
    const link = stepLink("a.try", project, `try/${ranked.id}/${rank}`, say("try_row"));
    link.ariaLabel = say("try_rank", { rank });
    return link;
  }
  const row = ({ cells, answer, reasons }, n) => [
    ...(isAhead ? [] : [String(n + 1)]),
    ...cells,
    ...answers.map(([, cellOf]) => cellOf(answer)),
    [reasons.map(reason), ranked.can_be_tried && tryLink(n + 1)],
  ];
  const names = [...(isAhead ? [] : [say("head_rank")]), ...ranked.names, ...answers.map(([name]) => name), say("head_reasons")];
  return grid("table.ranked", names, ranked.first_rows.map(row));
}

function summary({ rows, of_rows, source }, isAhead) {
  const sentence = rows < of_rows ? "list_summary" : "list_summary_all";
  return say(isAhead ? "list_summary_ahead" : sentence, { rows, of: of_rows, name: source });
}

function listFile(project, list, part) {
  return () => download(`projects/${project.id}/lists/${list.id}/${part}`);
}

function result(project) {
  const { ranked, model } = project;
  const isAhead = project.list_choices.rows === "ahead";
  const [box, rowsBox] = [problemBox(), problemBox()];
  const title = el("h2", { id: "ranked", tabIndex: -1 }, summary(ranked, isAhead));
  const expected = ranked.expected !== null && el("p", say("list_expected", { count: Math.round(ranked.expected), name: model.positive }));
  const workbook = button("button.primary", "download-list", say("download_list"), box, listFile(project, ranked, "workbook"));
  const rowsFile = ranked.reads_a_copy && button("button", "download-rows", say("download_rows"), rowsBox, listFile(project, ranked, "source"));
  return el(
    "section.outcome",
    el("div.heading", el("div", title, expected), workbook),
    box,
    bullets("ul.notice", ranked.warnings),
    el("p.hint", say("list_preview", { count: ranked.first_rows.length }), " ", say("list_arrows")),
    preview(project, ranked, isAhead),
    ranked.notes.length && foldout("list-notes", say("list_notes"), bullets("ul", ranked.notes)),
    command(ranked.command, el("p.hint", say("list_command")), rowsFile, rowsBox),
  );
}

function earlierLists(project) {
  const box = problemBox();
  function line(list) {
    const name = summary(list, list.is_ahead);
    const get = button("button", `download-${list.id}`, say("download"), box, listFile(project, list, "workbook"));
    get.ariaLabel = say("download_named", { name });
    return el("li", el("div", el("strong", name), el("span.hint", say("model_number", { number: list.model }))), get);
  }
  const lists = project.lists.filter(({ id }) => id !== project.ranked?.id);
  return lists.length && el("section", { id: "earlier-lists" }, el("h2", say("earlier_lists")), el("ul.lines", lists.map(line)), box);
}

export function listStep(project, view) {
  const { model, new_file: file } = project;
  const path = `projects/${project.id}`;
  const choices = () => view.draft.list ?? project.list_choices;
  const isAhead = choices().rows === "ahead";
  const [box, lists] = [problemBox(), el("div")];

  /** The list in view always fits the choices, so that no other is downloaded by mistake. */
  function drawLists(latest) {
    box.textContent = latest.list_problem ?? "";
    make.classList.toggle("primary", !latest.ranked);
    redraw(lists, latest.ranked && result(latest), earlierLists(latest));
  }
  function choose(changes, draw = view.show) {
    const chosen = (view.draft.list = { ...choices(), ...changes });
    lists.querySelector(".outcome")?.remove();
    saveInTurn(`${path}/list-choices`, chosen, box, (saved) => view.draft.list === chosen && draw(saved));
  }
  async function makeList() {
    if (!count.reportValidity()) return;
    await choicesAreSaved();
    const chosen = (view.draft.list = choices());
    const made = await call("POST", `${path}/lists`, chosen);
    if (view.draft.list !== chosen) return; // the user has asked for another meanwhile
    await view.show(made);
    if (made.ranked) document.getElementById("ranked")?.focus();
    else document.getElementById("make-list")?.scrollIntoView({ block: "center" });
  }
  async function takeFile(dropped) {
    await choicesAreSaved();
    const taken = await upload("PUT", `${path}/new-rows`, dropped);
    view.draft.list = null;
    await view.show(taken);
    const leavesNoChoice = fileFits(taken.new_file) && !(taken.new_file.sheets?.length > 1);
    if (leavesNoChoice) document.getElementById("make-list")?.click();
  }
  const countName = isAhead ? "periods" : "limit";
  const count = el("input", { id: "limit", type: "number", min: 1, max: 1e9, required: isAhead, value: choices()[countName] ?? "" });
  count.oninput = () => {
    if (count.checkValidity()) return choose({ [countName]: count.value ? count.valueAsNumber : null }, drawLists);
    view.draft.list = { ...choices() }; // a list that is still being made must not show either
    lists.querySelector(".outcome")?.remove();
  };
  const make = button("button", "make-list", say("make_list"), box, makeList);
  count.addEventListener("keydown", ({ key }) => key === "Enter" && make.click());
  drawLists(project);

  const sets = rowSets(project);
  const zone = dropZone("choose-new", say("drop_new"), sets.length < 2 && say("rows_new_hint"), box, takeFile);
  zone.hidden = choices().rows !== "new"; // it still takes a file that is dropped on the page
  const title = model.positive ? say("list_title_positive", { name: model.positive }) : say(`list_title_${model.task}`);
  return [
    heading(isAhead ? say("list_title_ahead") : title),
    modelNotices(project),
    sets.length > 1 && cards("rows", say("which_rows"), sets, choices().rows, (rows) => choose({ rows })),
    model.needs_ahead.length && el("p.hint", say("ahead_needs", { names: model.needs_ahead.join(", ") })),
    zone,
    file && fileCheck(file, choices(), choose),
    el("div.field", el("label", { htmlFor: "limit" }, say(countName)), el("div.inline", count, make), el("p.hint", say(`${countName}_hint`))),
    box,
    lists,
  ];
}
