// The pieces that the steps are built from. Text is only ever added as text, and never as HTML.

import { Problem, download, say } from "./server.js";

/** Leave out the children that a condition has switched off, as in `isLong && el("p", ...)`. */
function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

/** Make an element: el("p.hint", { id: "note" }, "Some text"). The properties may be left out. */
export function el(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...present(children));
  for (const [name, value] of Object.entries(properties)) {
    if (name === "list" || !(name in element)) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** Replace an element's content. The keyboard's place and the open foldouts stay, by their IDs. */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  const open = [...element.querySelectorAll("details[open]")].map((details) => details.id);
  element.replaceChildren(...present(children));
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

export function problemBox(text) {
  return el("p.problem", { role: "alert" }, text);
}

let jobs = 0;

/** Do some work while the page says that it is busy. If the work is refused, say why in `box`. */
export async function attempt(box, work) {
  const busy = document.getElementById("busy");
  box.textContent = "";
  busy.textContent = say("working");
  jobs += 1;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    box.textContent = error.message;
    box.scrollIntoView({ block: "nearest" });
  } finally {
    jobs -= 1;
    if (!jobs) busy.textContent = "";
  }
}

/** A button that does its work once at a time. It is not `disabled` meanwhile, which would lose the focus. */
export function button(description, id, text, box, work) {
  async function onclick() {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    await attempt(box, work).finally(() => (element.ariaDisabled = null));
  }
  const element = el(description, { id, type: "button", onclick }, text);
  return element;
}

export function downloadButton(description, project, kind, text, box) {
  return button(description, `download-${kind}`, text, box, () => download(`projects/${project.id}/files/${kind}`));
}

export function stepLink(description, project, step, text) {
  return el(description, { href: `#/${project.id}/${step}` }, text);
}

export function heading(title, text, ...actions) {
  const words = el("div", el("h1", { tabIndex: -1 }, title), text && el("p.hint", text));
  return el("div.heading", words, actions.length && el("div.actions", actions));
}

export function foldout(id, title, ...children) {
  return el("details", { id }, el("summary", title), children);
}

export function bullets(description, lines) {
  return lines.length && el(description, lines.map((line) => el("li", line)));
}

export function field(title, control, hint) {
  return el("div.field", el("label", { htmlFor: control.id }, title), control, hint && el("p.hint", hint));
}

/** `options` are [value, text] pairs. The values may be of any type. */
export function select(id, options, chosen, onChoice) {
  const selectedIndex = Math.max(0, options.findIndex(([value]) => value === chosen));
  const onchange = (event) => onChoice(options[event.target.selectedIndex][0]);
  return el("select", { id, selectedIndex, onchange }, options.map(([, text]) => el("option", text)));
}

/** Radio buttons, each on a card. `options` have a value, a title and perhaps a hint. */
export function cards(name, legend, options, chosen, onChoice) {
  const card = ({ value, title, hint }, n) =>
    el(
      "label.card",
      el("input", { type: "radio", name, id: `${name}-${n}`, checked: value === chosen, onchange: () => onChoice(value) }),
      el("span", el("strong", title), hint && el("span.hint", hint)),
    );
  return el("fieldset", el("legend", legend), el("div.cards", options.map(card)));
}

/** A button that asks for a file, and passes it to `take`. */
export function fileButton(description, id, text, take) {
  const input = el("input", { type: "file", id: `${id}-file`, hidden: true });
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again once it is corrected
    if (file) take(file);
  };
  return [el(description, { id, type: "button", onclick: () => input.click() }, text), input];
}

/** A place to drop a file. main.js passes on a file that is dropped anywhere else on the page. */
export function dropZone(id, title, hint, box, work) {
  const take = (file) => attempt(box, () => work(file));
  const choose = fileButton("button.primary", id, say("choose_file"), take);
  const zone = el("div.drop", el("strong", title), choose, hint && el("p.hint", hint));
  zone.addEventListener("files", ({ detail: files }) => {
    if (files.length === 1) take(files[0]);
    else box.textContent = say("one_file");
  });
  return zone;
}

/** A table. At phone width, each row of a "stacked" one becomes a block. */
export function grid(description, names, rows) {
  const cell = (content, n) => el("td", { "data-name": names[n] }, content);
  const head = el("thead", el("tr", names.map((name) => el("th", { scope: "col" }, name))));
  return el(description, head, el("tbody", rows.map((row) => el("tr", row.map(cell)))));
}

/** The command that does the same. `more` are elements to show under it. */
export function command(line, ...more) {
  async function copy({ target }) {
    await navigator.clipboard.writeText(line);
    target.textContent = say("copied");
  }
  const copyButton = navigator.clipboard && el("button", { type: "button", onclick: copy }, say("copy"));
  return foldout("command", say("as_command"), el("div.command", el("pre", line), copyButton), more);
}

/** What every step that uses the model says of it: which one it is, whether it is outdated, and its warnings. */
export function modelNotices(project, { isReport = false } = {}) {
  const { model, history } = project;
  const isBeaten = model.best && model.best !== model.number;
  const which = [say("model_in_use", { number: model.number, count: history.length }), isBeaten && ` ${say("other_is_best", { number: model.best })}`];
  return [
    history.length > 1 && !isReport && el("p.hint", { id: "model-in-use" }, which, " ", stepLink("a", project, "report", say("see_history"))),
    model.is_outdated && el("p.notice", { id: "outdated" }, say("outdated"), " ", stepLink("a", project, "train", say("step_train"))),
    !(isReport && project.has_data) && bullets("ul.notice.warnings", model.warnings), // training's report has them
  ];
}

export function checkbox(id, text, checked, onChange) {
  return el("label.check", el("input", { id, type: "checkbox", checked, onchange: ({ target }) => onChange(target.checked) }), text);
}

/** Take what was typed into a field. Leaving it first makes an input method finish its last syllable. */
export function finishTyping(input) {
  input.blur();
  return input.value.trim();
}
