// The playground's points as a CSV file: reading one, and writing one.
const LARGEST_FILE = 1e6;

function cellsOf(line, separator) {
  const cell = new RegExp(`${separator} *(?:"((?:[^"]|"")*)" *|([^${separator}]*))`, "g");
  const cells = [...`${separator}${line}`.matchAll(cell)];
  const texts = cells.map(([, quoted, bare]) => (quoted?.replaceAll('""', '"') ?? bare).trim());
  while (texts.at(-1) === "") texts.pop();
  return texts;
}

// Which label is +1: the later one, as in the command. Numbers and bare signs sort by their value.
function positiveLabel(labels) {
  const value = (label) => ({ "+": 1, "-": -1 })[label] ?? +label;
  if (labels.length === 1) return [-1, 0].includes(value(labels[0])) ? null : labels[0];
  const areNumbers = labels.every((label) => !Number.isNaN(value(label))), [one, other] = labels;
  return (areNumbers ? value(one) > value(other) : one > other) ? one : other;
}

// Returns the points, names and labels in a CSV file's text. It throws the sentence that says why there are none.
function dataIn(text) {
  const lines = text.replaceAll("−", "-").split(/\r\n|\r|\n/).map((line, n) => ({ line, number: n + 1 })).filter(({ line }) => /[^\s,;"]/.test(line));
  const separator = ["\t", ";", ","].find((mark) => cellsOf(lines.at(-1)?.line ?? "", mark).length === 3) ?? ",";
  // Between semicolons, a comma is the decimal mark.
  const asNumber = (cell) => (separator === ";" ? cell.replace(",", ".") : cell);
  const table = lines.map((entry) => ({ ...entry, cells: cellsOf(entry.line, separator) }));
  const isHeader = table[0]?.cells.length === 3 && !table[0].cells.slice(0, 2).some((cell) => /^[\d\s.,+-]*$/.test(cell) || fractionOf(cell));
  const header = isHeader ? table.shift().cells.map((name) => name.slice(0, LONGEST_NAME)) : ["x1", "x2", "y"];
  if (!table.length || table.length > given.limits.points) throw say("csv_rows", table.length, given.limits.points);
  const bad = table.find(({ cells }) => cells.length !== 3 || !cells.slice(0, 2).map(asNumber).every(fractionOf));
  if (bad) throw say("csv_bad_line", bad.number, bad.line.slice(0, 60));
  // A class has the spelling that comes first in the file, of those that differ only in case or in a number's form.
  const keyOf = (label) => (fractionOf(label) ? numberOf(label) : label.normalize().toLowerCase());
  const spellings = new Map(table.map(({ cells }) => [keyOf(cells[2]), cells[2]]).reverse());
  const classOf = (label) => spellings.get(keyOf(label)).normalize().slice(0, LONGEST_NAME);
  const classes = [...new Set(table.map(({ cells }) => classOf(cells[2])))];
  if (classes.length > 2) throw say("csv_classes", classes.length, classes.slice(0, 6).join(", "));
  const positive = positiveLabel(classes);
  const points = table.map(({ cells }) => ({ x: cells.slice(0, 2).map(asNumber), y: classOf(cells[2]) === positive ? 1 : -1 }));
  if (!hasFewDigits(points)) throw say("csv_digits");
  const labels = [positive ?? "+1", classes.find((label) => label !== positive) ?? "-1"];
  return { points, names: header.slice(0, 2), labels, column: header[2] };
}

// The encodings in which Excel saves text, likeliest first. CP949 is called euc-kr here.
function encodingsOf(bytes) {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return ["utf-16le"];
  // Western letters can pass for CP949 too, but seldom for its common syllables.
  const hasHangul = bytes.some((byte, n) => 0xb0 <= byte && byte <= 0xc8 && bytes[n + 1] >= 0xa1);
  return ["utf-8", ...(hasHangul ? ["euc-kr"] : []), "windows-1252"];
}

// Gives null for bytes that are no text, such as a workbook's.
function textIn(bytes) {
  for (const encoding of encodingsOf(bytes)) {
    const text = new TextDecoder(encoding).decode(bytes);
    if (!/[\0\ufffd]/.test(text)) return text;
  }
  return null;
}

async function dataInFile(file) {
  const bytes = file.size <= LARGEST_FILE && (await file.arrayBuffer().catch(() => null));
  const text = bytes ? textIn(new Uint8Array(bytes)) : null;
  if (text === null) throw say("csv_not_text", file.name);
  return dataIn(text);
}

// A cell is quoted where it must be, and has ' before text that a spreadsheet would take for a formula.
function csvCell(text) {
  const isFormula = /^\s*[=+\-@]/.test(text) && !fractionOf(text) && !["+", "-"].includes(text);
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

const csvOf = (lines) => lines.map((cells) => `${cells.map(String).map(csvCell).join(",")}\n`).join("");

// The classes' names as they are saved, with +1 first. A reader must find the same signs in them.
function savedLabels(labels, rows) {
  if (new Set(rows.map(({ y }) => y)).size < 2) return ["+1", "-1"];
  const isPlain = labels.every((label) => label && csvCell(label) === label) && labels[0] !== labels[1];
  if (isPlain && positiveLabel(labels) === labels[0]) return labels;
  return [`1: ${labels[0]}`, `0: ${labels[1]}`];
}

function pointsCsv(rows, { names, labels, column }) {
  const [positive, negative] = savedLabels(labels, rows);
  const headings = names.map((name, j) => (fractionOf(name) ? `x${j + 1} (${name})` : name)); // or they would be a point
  return csvOf([[...headings, column], ...rows.map(({ x, y }) => [...x, y > 0 ? positive : negative])]);
}
