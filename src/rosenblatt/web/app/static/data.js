// The step Data: how the file and each of its columns were read, and changing that.

import { attempt, bullets, el, foldout, grid, heading, problemBox, select, stepLink } from "./parts.js";
import { readingOptions, sheetChoice } from "./reading.js";
import { call, say } from "./server.js";

const KINDS = ["number", "category", "text", "left_out"];
let saving = Promise.resolve();

/** Whatever depends on the choices waits for this, since a click may overtake the change before it. */
export function choicesAreSaved() {
  return saving;
}

/** Save some choices, and pass on the project. A second change may overtake the first, so they go in turn. */
export function saveInTurn(path, choices, box, onSaved) {
  const save = async () => onSaved(await call("PUT", path, choices));
  saving = saving.then(() => attempt(box, save)).catch(reportError);
}

/** Return a function that saves some of a project's choices, and draws the step again. */
export function chooser(project, view, box) {
  return (changes) => {
    const choices = (view.draft.choices = { ...(view.draft.choices ?? project.choices), ...changes });
    saveInTurn(`projects/${project.id}/choices`, choices, box, (saved) => view.draft.choices === choices && view.show(saved));
  };
}

function kindControl(column, n, kinds, onKind) {
  if (column.kind === "label") return el("span.tag", say("kind_label"));
  const options = KINDS.map((kind) => [kind, say(`kind_${kind}`)]);
  // A date cannot be asked for. It is found when the choice is left to the page.
  if (Object.hasOwn(kinds, column.name)) options.push([undefined, say("kind_automatic")]);
  else if (!KINDS.includes(column.kind)) options.unshift([undefined, say(`kind_${column.kind}`)]);
  const control = select(`kind-${n}`, options, column.kind, (kind) => onKind(column.name, kind));
  control.ariaLabel = say("read_column_as", { name: column.name });
  return control;
}

function columnTable({ columns, settled }, onKind) {
  const row = (column, n) => [
    el(column.kind === "left_out" ? "span.hint" : "strong", column.name),
    kindControl(column, n, settled.kinds, onKind),
    [
      column.examples.map((text) => el("span.cell", text)),
      column.gaps && el("span.hint", say("gaps", { count: column.gaps })),
      column.why_left_out && el("p.hint", say(`left_out_${column.why_left_out}`)),
      column.is_code && el("p.hint", say("read_as_codes")),
      column.problem && problemBox(column.problem),
    ],
  ];
  return grid("table.columns", [say("head_column"), say("head_read_as"), say("head_examples")], columns.map(row));
}

export function dataStep(project, view) {
  const { data } = project;
  const box = problemBox(project.problem ?? data.problem);
  const choose = chooser(project, view, box);
  const { reading } = project.choices;
  const options = readingOptions(project.name, reading, data?.sheets, (changed) => choose({ reading: changed }));
  options.open = Boolean(box.textContent);
  if (!data) return [heading(say("data_title"), null, el("a.button", { href: "#/" }, say("other_file"))), box, options];

  const onKind = (name, kind) => choose({ kinds: { ...(view.draft.choices ?? project.choices).kinds, [name]: kind } });
  const next = () => stepLink("a.button.primary", project, "train", say("to_train"));
  const names = ["", ...data.columns.map((column) => column.name)];
  const firstRows = grid("table.sheet", names, data.first_rows.map((row) => row.map(String)));
  return [
    heading(say("data_title"), say("data_size", { rows: data.rows, columns: data.columns.length }), next()),
    box,
    sheetChoice(say("option_sheet"), data.sheets, (sheet) => choose({ reading: { ...reading, sheet } })),
    bullets("ul.notice", data.warnings),
    bullets("ul.hint", data.notes),
    options,
    foldout("first-rows", say("first_rows"), el("div.scrolls", { tabIndex: 0 }, firstRows)),
    columnTable(data, onKind),
    el("p.hint", say("kinds_hint")),
    el("div.actions", next()),
  ];
}
