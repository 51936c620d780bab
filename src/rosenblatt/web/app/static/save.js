// The step Save: the model and its exports.

import { command, downloadButton, el, heading, modelNotices, problemBox } from "./parts.js";
import { say } from "./server.js";

export function saveStep(project) {
  function line(kind) {
    const [name, box] = [say(`file_${kind}`), problemBox()];
    const download = downloadButton(kind === "model" ? "button.primary" : "button", project, kind, say("download"), box);
    download.ariaLabel = say("download_named", { name });
    return el("li", el("div", el("strong", name), el("span.hint", say(`file_${kind}_hint`)), box), download);
  }
  return el(
    "div.narrow",
    heading(say("save_title"), say("save_text")),
    modelNotices(project),
    el("ul.lines", ["model", "report", "scorecard", "sql", "onnx"].map(line)),
    command(project.model.export_commands.join("\n")),
  );
}
