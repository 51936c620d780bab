// The first page: take a file, an example or a saved model, or go back to earlier work.

import { attempt, button, dropZone, el, fileButton, heading, problemBox } from "./parts.js";
import { call, lang, say, settings, upload } from "./server.js";

function open({ id }, step) {
  location.hash = `#/${id}/${step}`;
}

async function openModel(file) {
  open(await upload("POST", "projects/from-model", file), "report");
}

async function openFile(file) {
  if (file.name.endsWith(".model")) await openModel(file);
  else open(await upload("POST", "projects/from-data", file), "data");
}

function earlierWork(projects, view) {
  const box = problemBox();
  function line({ id, name, changed, has_model }) {
    const when = new Date(1000 * changed).toLocaleString(lang, { dateStyle: "medium", timeStyle: "short" });
    const remove = button("button.quiet", `delete-${id}`, say("delete"), box, async () => {
      if (!confirm(say("delete_question", { name }))) return;
      await call("DELETE", `projects/${id}`);
      await view.show(null);
    });
    remove.ariaLabel = say("delete_named", { name });
    const about = el("span.hint", when, has_model && ` · ${say("has_model")}`);
    return el("li", el("div", el("a", { href: `#/${id}` }, name), about), remove);
  }
  const kept = el("p.hint", say("kept_in", { folder: settings.folder }));
  return el("section", el("h2", say("earlier_work")), el("ul.lines", projects.map(line)), box, kept);
}

export async function startStep(view) {
  const projects = await call("GET", "projects");
  const [fileBox, otherBox] = [problemBox(), problemBox()];
  const example = (name) =>
    button("button", `example-${name}`, say(`example_${name}`), otherBox, async () => {
      open(await call("POST", `projects/from-example/${name}`), "data");
    });
  const model = fileButton("button", "open-model", say("open_model"), (file) => attempt(otherBox, () => openModel(file)));
  return el(
    "div.narrow",
    heading(say("start_title"), say("start_text")),
    dropZone("choose-data", say("drop_data"), say("drop_data_hint"), fileBox, openFile),
    fileBox,
    projects.length && earlierWork(projects, view),
    el("section", el("h2", say("examples")), el("div.actions", example("customers"), example("homes"))),
    el("section", el("h2", say("have_model")), el("div.actions", model)),
    otherBox,
  );
}
