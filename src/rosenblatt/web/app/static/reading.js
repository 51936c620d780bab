// The options for reading a file, which the steps Data and Ranked list share.

import { el, field, foldout, select } from "./parts.js";
import { say } from "./server.js";

const ENCODINGS = ["UTF-8", "UTF-16", "CP949", "CP1252", "Shift_JIS", "GBK"];

/** The choice among a workbook's several sheets, of which the first is in use. */
export function sheetChoice(title, sheets, onChoice) {
  if (!sheets || sheets.length < 2) return null;
  const options = [...sheets].sort().map((name) => [name, name]);
  return field(title, select("sheet", options, sheets[0], onChoice));
}

/** `sheets` are a workbook's sheets, if they are known. `onChange` gets the new options. */
export function readingOptions(fileName, reading, sheets, onChange) {
  const change = (option, value) => onChange({ ...reading, [option]: value });

  function choice(option, options) {
    const all = [[null, say("automatic")], ...options];
    const control = select(`option-${option}`, all, reading[option] ?? null, (value) => change(option, value));
    return field(say(`option_${option}`), control);
  }

  /** `parse` turns what was typed into the option's value. */
  function typed(option, properties, parse) {
    const onchange = ({ target }) => {
      if (target.reportValidity()) change(option, target.value.trim() ? parse(target.value) : null);
    };
    const value = [reading[option] ?? []].flat().join(", ");
    const input = el("input", { id: `option-${option}`, placeholder: say("automatic"), ...properties, value, onchange });
    return field(say(`option_${option}`), input);
  }

  const ofWorkbook = () => !sheets && typed("sheet", { maxLength: 100 }, String); // else `sheetChoice` has it
  const ofText = () => [
    choice("separator", [
      [",", say("separator_comma")],
      [";", say("separator_semicolon")],
      ["tab", say("separator_tab")],
      ["space", say("separator_space")],
      ["|", "|"],
    ]),
    choice("encoding", ENCODINGS.map((name) => [name.toLowerCase(), name])),
    choice("quotes", [[true, say("quotes_yes")], [false, say("quotes_no")]]),
  ];
  const controls = [
    sheets || /\.(xls[xm]?|ods)$/i.test(fileName) ? ofWorkbook() : ofText(),
    typed("skip_rows", { type: "number", min: 0, max: 100000 }, Number),
    choice("header", [[true, say("header_yes")], [false, say("header_no")]]),
    choice("decimal", ["point", "comma"].map((mark) => [mark, say(`decimal_${mark}`)])),
    choice("date_order", ["ymd", "dmy", "mdy"].map((order) => [order, say(`order_${order}`)])),
    choice("keep_all_rows", [[true, say("keep_all_rows")]]),
    typed("missing", { maxLength: 1000 }, (text) => text.split(",").map((value) => value.trim())),
  ];
  return foldout("reading-options", say("reading_options"), el("div.fields", controls));
}
