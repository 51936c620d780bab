// The step Report: the page that training wrote, shown in place.

import { command, el, heading, outdatedNotice, stepLink } from "./parts.js";
import { lang, say, url } from "./server.js";

export function reportStep(project) {
  const { model } = project;
  // The report may run no script. Having our origin lets us measure it, so that it needs no scroll bar.
  const frame = el("iframe.report", { title: say("step_report"), sandbox: "allow-same-origin" });
  frame.src = url(`projects/${project.id}/report`, { version: model.version });
  frame.onload = () => {
    const { body } = frame.contentDocument;
    new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 2}px`)).observe(body);
  };
  const next = () => [
    stepLink("a.button", project, "try", say("step_try")),
    stepLink("a.button.primary", project, "list", say("to_list")),
  ];
  return [
    heading(say(project.has_data ? "report_title" : "model_title"), null, next()),
    outdatedNotice(project),
    model.lang !== lang && el("p.hint", say("report_language")),
    frame,
    el("div.actions", next()),
    command(model.command),
  ];
}
