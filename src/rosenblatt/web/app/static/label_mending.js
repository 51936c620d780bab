// Mending labels: the list of those that were given, and renaming or merging a class.

import { attempt, el, field, finishTyping, foldout, problemBox, redraw, select } from "./parts.js";
import { call, say } from "./server.js";

const ROWS_AT_A_TIME = 20;

export function labelsText(names) {
  return names.length ? names.join(", ") : say("no_labels");
}

/** A foldout of the labels given, the latest first. `reopen` gets a row's line. Call `update` with the classes. */
export function givenLabels(path, reopen) {
  const [content, box] = [el("div"), problemBox()];
  const element = foldout("given-labels", say("given_labels"), content, box);
  const query = { key: 0, count: ROWS_AT_A_TIME };
  let classes = [];
  let requests = 0;

  function line({ line, names, is_skipped, summary }) {
    const change = el("button", { id: `reopen-${line}`, type: "button", onclick: () => reopen(line) }, say("reopen"));
    change.ariaLabel = say("reopen_row", { line: String(line) });
    const label = el("strong", is_skipped ? say("skipped") : labelsText(names));
    return el("li", el("div", label, el("span.hint", `${say("row_line", { line: String(line) })} · ${summary}`)), change);
  }
  async function draw(changes = {}) {
    Object.assign(query, changes);
    if (!element.open) return;
    const request = ++requests;
    await attempt(box, async () => {
      const { rows, total } = await call("GET", `${path}/given`, undefined, query);
      if (request !== requests) return;
      const options = [[0, say("all_classes")], ...classes.map(({ key, name, rows }) => [key, say("class_rows", { name, count: rows })])];
      const filter = select("given-class", options, query.key, (key) => draw({ key, count: ROWS_AT_A_TIME }));
      filter.ariaLabel = say("given_labels");
      const onclick = () => draw({ count: query.count + ROWS_AT_A_TIME });
      const more = rows.length < total && el("button", { id: "more-labels", type: "button", onclick }, say("show_more"));
      redraw(content, filter, el("ul.lines", rows.map(line)), more);
    });
  }
  function update(latest) {
    classes = latest;
    draw(classes.some(({ key }) => key === query.key) ? {} : { key: 0 });
  }
  element.ontoggle = () => draw();
  return { element, update };
}

/** A foldout to rename a class. `rename` gets the old and the new name, and a box for its refusal. */
export function classMending(rename) {
  const [choice, box] = [el("div"), problemBox()];
  const others = el("datalist", { id: "class-names" });
  const typed = el("input", { id: "new-name", maxLength: 200, autocomplete: "off", list: others.id });
  let old;

  async function onsubmit(event) {
    event.preventDefault();
    const name = finishTyping(typed);
    if (name && (await rename(old, name, box))) typed.value = "";
  }
  function update(classes) {
    const names = classes.filter(({ is_in_file }) => !is_in_file).map(({ name }) => name);
    if (!names.includes(old)) old = names.at(-1);
    const options = names.map((name) => [name, name]);
    redraw(choice, field(say("class_to_rename"), select("old-name", options, old, (name) => (old = name))));
    redraw(others, classes.map(({ name }) => el("option", { value: name })));
    element.hidden = !names.length;
  }
  const form = el("form", { onsubmit }, choice, field(say("new_name"), typed, say("rename_hint")), others, el("button", { id: "rename" }, say("rename")));
  const element = foldout("mend-classes", say("mend_classes"), form, box);
  return { element, update };
}
