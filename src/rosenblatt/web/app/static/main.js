// Shows the step that the address names, as in #/PROJECT/train. All else is kept by the server,
// so Reload and Back lose nothing.

import { choicesAreSaved, dataStep } from "./data.js";
import { labelStep } from "./label.js";
import { listStep } from "./list.js";
import { attempt, el, heading, problemBox, redraw, stepLink } from "./parts.js";
import { reportStep } from "./report.js";
import { saveStep } from "./save.js";
import { call, lang, say, settings } from "./server.js";
import { startStep } from "./start.js";
import { trainStep } from "./train.js";
import { tryStep } from "./try.js";

// A step is a function that takes the project and the view, and returns the step's elements.
// `exists` says whether a project has the step at all, and `isReady` whether it can be opened now.
const STEPS = {
  data: { draw: dataStep, exists: (project) => project.has_data, isReady: () => true },
  train: { draw: trainStep, exists: (project) => project.has_data, isReady: (project) => project.data },
  label: { draw: labelStep, exists: (project) => project.data?.can_label, isReady: () => true },
  report: { draw: reportStep, exists: () => true, isReady: (project) => project.model },
  try: { draw: tryStep, exists: () => true, isReady: (project) => project.model },
  list: { draw: listStep, exists: () => true, isReady: (project) => project.model },
  save: { draw: saveStep, exists: () => true, isReady: (project) => project.model },
};
const main = document.getElementById("step");
let leaving = new AbortController();
let clickIsOver = Promise.resolve();

function canOpen(project, name) {
  return Object.hasOwn(STEPS, name) && STEPS[name].exists(project) && STEPS[name].isReady(project);
}

function firstStep(project) {
  if (project.was_cut_off && canOpen(project, "train")) return "train";
  return project.model ? "report" : "data";
}

function drawHeader(project, current) {
  const tab = (name) => {
    const text = say(`step_${name}`);
    const element = canOpen(project, name) ? stepLink("a", project, name, text) : el("span", text);
    element.id = `step-${name}`;
    if (name === current) element.ariaCurrent = "step";
    return element;
  };
  const names = project ? Object.keys(STEPS).filter((name) => STEPS[name].exists(project)) : [];
  redraw(document.getElementById("steps"), names.map(tab));
  document.getElementById("file-name").textContent = project?.name ?? "";
  document.getElementById("all-files").textContent = project ? say("home") : "";
  document.title = project ? `${say(`step_${current}`)} · ${project.name}` : "rosenblatt";

  const inOtherLanguage = new URL(location);
  inOtherLanguage.searchParams.set("lang", lang === "ko" ? "en" : "ko");
  Object.assign(document.getElementById("language"), { href: inOtherLanguage, textContent: say("other_language") });
}

async function openStep() {
  leaving.abort();
  leaving = new AbortController();
  const [, id, asked, ...details] = location.hash.split("/");
  const view = {
    left: leaving.signal, // tells a step that the user has gone elsewhere
    details, // the rest of the address, as in #/PROJECT/try/LIST/RANK
    draft: {}, // what a step wants to remember between its drawings
    /** Draw the step again, for the project as the server now has it. */
    async show(project) {
      const step = project && (canOpen(project, asked) ? asked : firstStep(project));
      const content = await (project ? STEPS[step].draw(project, view) : startStep(view));
      await clickIsOver;
      if (view.left.aborted) return;
      drawHeader(project, step);
      redraw(main, content);
    },
  };
  const box = problemBox();
  await choicesAreSaved();
  await attempt(box, async () => view.show(id ? await call("GET", `projects/${encodeURIComponent(id)}`) : null));
  if (view.left.aborted) return;
  if (box.textContent) {
    drawHeader(null);
    redraw(main, heading("rosenblatt"), box, el("a", { href: "#/" }, say("home")));
  }
  scrollTo(0, 0);
  main.querySelector("h1").focus({ preventScroll: true });
}

// Pressing a button ends the typing in a field, which draws the step again. That must wait for the
// release, since a button that is replaced in between gets no click.
addEventListener("mousedown", ({ target, button }) => {
  if (button !== 0 || !target.closest("a, button, .card")) return;
  clickIsOver = new Promise((resolve) => {
    const release = () => setTimeout(resolve);
    for (const ending of ["mouseup", "dragend", "contextmenu"]) addEventListener(ending, release, { once: true });
  });
});

// A file that is dropped beside the zone must not make the browser leave the page.
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  main.querySelector(".drop")?.dispatchEvent(new CustomEvent("files", { detail: files }));
});

Object.assign(settings, await call("GET", "settings"));
document.documentElement.lang = lang;
document.getElementById("steps").ariaLabel = say("steps");
addEventListener("hashchange", openStep);
openStep();
