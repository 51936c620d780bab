// The step Report: the page that training wrote, shown in place.

import { modelHistory } from "./history.js";
import { command, downloadButton, el, heading, modelNotices, problemBox, stepLink } from "./parts.js";
import { lang, say, url } from "./server.js";

export function reportStep(project, view) {
  const { model } = project;
  // The report may run no script. Having our origin lets us measure it, so that it needs no scroll bar.
  const frame = el("iframe.report", { title: say("step_report"), sandbox: "allow-same-origin" });
  frame.src = url(`projects/${project.id}/report`, { version: model.version });
  frame.onload = () => {
    const { body } = frame.contentDocument;
    new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 2}px`)).observe(body);
  };
  const box = problemBox();
  const isLabelling = project.data?.given > 0 && project.data.unlabelled > 0 && project.data.class_count > 1;
  const next = () => [
    project.has_data && stepLink("a.button", project, "data", say("try_another")),
    stepLink("a.button", project, "try", say("step_try")),
    stepLink(isLabelling ? "a.button" : "a.button.primary", project, "list", say(model.can_look_ahead ? "to_ahead" : "to_list")),
  ];
  return [
    heading(say(project.has_data ? "report_title" : "model_title"), null, next()),
    isLabelling && el("div.actions", downloadButton("button.primary", project, "filled", say("download_filled"), box)),
    box,
    modelNotices(project, { isReport: true }),
    modelHistory(project, view),
    model.lang !== lang && el("p.hint", say("report_language")),
    frame,
    el("div.actions", next()),
    command(model.command),
  ];
}
