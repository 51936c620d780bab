// The check of a file of new rows against the model: its sheet, and the columns that are amiss.

import { checkbox, el, problemBox, select } from "./parts.js";
import { readingOptions, sheetChoice } from "./reading.js";
import { say } from "./server.js";

/** Whether the list can be made with no further choice by the user. */
export function fileFits({ problem, findings }) {
  return !problem && findings.every(({ state }) => state === "renamed");
}

/** `choose` gets changes to the list's `choices`. */
export function fileCheck(file, choices, choose) {
  function finding({ name, state, near }, n) {
    function match(column) {
      const renamed = { ...choices.renamed, [name]: column };
      if (column === null) delete renamed[name];
      choose({ renamed });
    }
    const options = [[null, say("no_column")], ...file.spare.map((column) => [column, column])];
    const others = select(`match-${n}`, options, state === "renamed" ? near : null, match);
    const suggestion = state === "missing" && near && el("button.primary", { id: `use-near-${n}`, type: "button", onclick: () => match(near) }, say("use_near", { near }));
    const canMatch = state !== "empty" && file.spare.length;
    return el(
      state === "renamed" ? "li" : "li.notice",
      el("p", say(`column_${state}`, { name, near })),
      suggestion,
      canMatch && el("label.match", el("span.hint", say("column_for", { name })), others),
    );
  }
  const { reading } = choices;
  const options = readingOptions(file.name, reading, file.sheets, (changed) => choose({ reading: changed }));
  options.open = Boolean(file.problem);
  const allowMissing = checkbox("allow-missing", say("allow_missing"), choices.allow_missing, (allow_missing) => choose({ allow_missing }));
  return el(
    "div.file-check",
    file.problem ? problemBox(file.problem) : el("p", el("strong", say(fileFits(file) ? "file_fits" : "file_rows", file))),
    sheetChoice(say("sheet_to_rank"), file.sheets, (sheet) => choose({ reading: { ...reading, sheet } })),
    el("ul", file.findings.map(finding)),
    !file.problem && (!fileFits(file) || choices.allow_missing) && [el("p.hint", say("mend_file")), allowMissing],
    options,
  );
}
