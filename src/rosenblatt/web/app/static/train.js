// The step Train: what to predict, with which kind of model, and the run itself.

import { choicesAreSaved, chooser } from "./data.js";
import { button, cards, checkbox, command, downloadButton, el, field, heading, problemBox, select, stepLink } from "./parts.js";
import { call, say } from "./server.js";

const NEW_COLUMN = null;
const LISTED_CLASSES = 6;
const POLLING_MS = 250;

function labelSummary({ classes, class_count }) {
  if (!class_count) return null;
  if (class_count <= LISTED_CLASSES) {
    const values = classes.map(([name, count]) => say("class_rows", { name, count }));
    return say("label_values", { values: values.join(", ") });
  }
  const values = classes.slice(0, 3).map(([name]) => name);
  return say("label_many_values", { count: class_count, values: values.join(", ") });
}

function labelChoice({ data, made_columns }, choose) {
  const { label } = data.settled;
  const inFile = data.columns.map((column) => column.name);
  // Labels are kept under their column's name, so a new column joins the list once it has some.
  const names = [...new Set([...inFile, ...made_columns])];
  const isBeingNamed = !names.includes(label);
  const chooseLabel = (name, isNew) => choose({ label: name, label_is_new: isNew, task: null, positive: null });

  function onChoice(name) {
    if (name !== NEW_COLUMN) return chooseLabel(name, !inFile.includes(name));
    let unused = say("new_column_default");
    while (names.includes(unused)) unused += "_";
    chooseLabel(unused, true);
  }
  const options = [...names.map((name) => [name, name]), [NEW_COLUMN, say("new_column")]];
  const onchange = ({ target }) => target.value.trim() && chooseLabel(target.value, true);
  const newName = el("input", { id: "new-column", value: label, maxLength: 100, onchange });
  return [
    field(say("label_column"), select("label", options, isBeingNamed ? NEW_COLUMN : label, onChoice), labelSummary(data)),
    isBeingNamed && field(say("new_column_name"), newName),
  ];
}

function unlabelledNotice(project) {
  const { unlabelled: count, rows, can_label } = project.data;
  if (!can_label || count <= rows / 2) return count && el("p.hint", say("some_unlabelled", { count }));
  const link = stepLink(project.data.given ? "a.button" : "a.button.primary", project, "label", say("step_label"));
  return el("div.notice", el("p", say("mostly_unlabelled", { count, rows })), link);
}

export function severalLabels(isOn, choose) {
  return checkbox("several", say("several"), isOn, (on) => choose({ task: on ? "labels" : "classes" }));
}

function choices(project, choose) {
  const { data } = project;
  const card = (value, name) => ({ value, title: say(name), hint: say(`${name}_hint`) });
  const tasks = [card("amount", "task_amount"), card("classes", "task_classes")];
  const classes = data.classes.map(([name]) => ({ value: name, title: name }));
  const kinds = [card(false, "readable"), card(true, "accurate")];
  return [
    labelChoice(project, choose),
    unlabelledNotice(project),
    data.may_be_amount && cards("task", say("task"), tasks, data.settled.task, (task) => choose({ task })),
    data.file_has_lists && severalLabels(data.settled.task === "labels", choose),
    data.settled.positive && [
      cards("positive", say("positive"), classes, data.settled.positive, (positive) => choose({ positive })),
      el("p.hint", say("positive_hint")),
    ],
    cards("kind", say("model_kind"), kinds, data.settled.most_accurate, (most_accurate) => choose({ most_accurate })),
  ];
}

/** Show a run's progress until it ends, and then its report or its refusal. */
function progress(project, view, box) {
  const path = `projects/${project.id}`;
  const [bar, stage] = [el("progress", { max: 1, ariaLabel: say("training") }), el("p")];

  function draw(run) {
    stage.textContent = say("training_for", { stage: run.stage ?? say("getting_ready"), seconds: run.seconds });
    if (run.share > 0 && run.share < 1) bar.value = run.share;
    else bar.removeAttribute("value");
  }
  async function poll() {
    if (view.left.aborted || !bar.isConnected) return;
    const run = await call("GET", `${path}/run`);
    if (view.left.aborted) return;
    if (run?.state === "done") return void (location.hash = `#/${project.id}/report`);
    if (run?.state !== "running") return view.show(await call("GET", path));
    draw(run);
    pollSoon();
  }
  function pollSoon() {
    setTimeout(() => poll().catch((problem) => (box.textContent = problem.message)), POLLING_MS);
  }
  async function cancel() {
    await view.show(await call("DELETE", `${path}/run`));
    document.getElementById("train")?.focus();
  }
  draw(project.run);
  pollSoon();
  const title = el("strong", { role: "status" }, say("training"));
  const cancelButton = button("button", "cancel", say("cancel"), box, cancel);
  return el("div.panel.run", title, bar, stage, el("p.hint", say("training_hint")), cancelButton);
}

export function trainStep(project, view) {
  const { data, run, model } = project;
  const isRunning = run?.state === "running";
  const box = problemBox(view.draft.choices && !view.draft.hasStarted ? null : run?.problem);
  const choose = chooser(project, view, box);

  async function start() {
    await choicesAreSaved();
    const started = await call("POST", `projects/${project.id}/run`);
    view.draft.hasStarted = true;
    if (started.run.state === "done") return void (location.hash = `#/${project.id}/report`);
    await view.show(started);
    document.getElementById("cancel")?.focus();
  }
  function onChoice(changes) {
    view.draft.hasStarted = false; // the last run's refusal is about other choices
    choose(changes);
  }
  const copy = [el("p.hint", say("train_command")), downloadButton("button", project, "labelled", say("download_labelled"), box)];
  const isUnreadable = data.problem || data.columns.some((column) => column.problem);
  const train = button(data.class_count > 1 ? "button.primary" : "button", "train", say(model ? "train_again" : "train"), box, start);
  return el(
    "div.narrow",
    heading(say("train_title")),
    el("fieldset", { disabled: isRunning }, choices(project, onChoice)),
    isUnreadable && el("p.notice", data.problem ?? say("fix_data_first")),
    box,
    run?.state === "cancelled" && el("p.notice", { role: "status" }, say("cancelled")),
    project.was_cut_off && el("p.notice", { role: "status" }, say("cut_off")),
    isRunning ? progress(project, view, box) : el("div.actions", train),
    model && el("p.hint", say("earlier_are_kept")),
    data.command && command(data.command, data.needs_copy && copy),
  );
}
