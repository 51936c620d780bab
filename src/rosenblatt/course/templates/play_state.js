// The playground's state, as it is kept in the page's address and read from a CSV file.
// A point is { x: two numbers as text, y: ±1 }. `frame` is two corners, which the picture is fitted around.
const CHOICES = ["hidden", "rate", "network_rate", "rule", "start", "order", "noise"]; // each is a control's id
const USUAL = {
  ...Object.fromEntries(CHOICES.map((id) => [id, byId(id).querySelector("[selected]")?.value ?? byId(id).defaultValue])),
  seed: "1",
  longer: "0", // how many times the run was asked to go on
};
const LARGEST_FILE = 1e6, LONGEST_NAME = 200;

function frameAround(points) {
  const sorted = [0, 1].map((j) => points.map(({ x }) => x[j]).sort((a, b) => numberOf(a) - numberOf(b)));
  return [sorted.map((values) => values[0]), sorted.map((values) => values.at(-1))];
}

const withData = (state, { points, names, labels }) => ({ ...state, points, names, labels, frame: frameAround(points), longer: "0" });
const firstState = () => withData(USUAL, given.presets.first);
const hasFewDigits = (points) => String(commonUnit(points.flatMap(({ x }) => x))).length <= given.limits.unitDigits;

// The characters _ and * are the separators, since an address keeps them as they are.
function addressOf(state) {
  const fields = new URLSearchParams({
    points: state.points.map(({ x, y }) => [...x, y].join("_")).join("*"),
    frame: state.frame.flat().join("_"),
  });
  for (const key of Object.keys(USUAL)) if (state[key] !== USUAL[key]) fields.set(key, state[key]);
  for (const name of state.names) fields.append("name", name);
  for (const label of state.labels) fields.append("label", label);
  return `#${fields}`;
}

// Gives null for an address that this page cannot have written.
function stateAt(address) {
  const fields = new URLSearchParams(address.slice(1)), cells = (fields.get("points") ?? "?").split("*").filter(Boolean);
  const points = cells.map((cell) => cell.split("_")).map((parts) => ({ x: parts.slice(0, -1), y: +parts.at(-1) }));
  const corners = (fields.get("frame") ?? "").split("_"), frame = [corners.slice(0, 2), corners.slice(2)];
  const [names, labels] = ["name", "label"].map((key) => fields.getAll(key).map((text) => text.slice(0, LONGEST_NAME)));
  const settings = Object.fromEntries(Object.keys(USUAL).map((key) => [key, fields.get(key) ?? USUAL[key]]));
  const isPlace = (x) => x.length === 2 && x.every(fractionOf);
  const isOffered = (id) => (byId(id).options ? [...byId(id).options].some(({ value }) => value === settings[id]) : /^([1-4]?[05]|50)$/.test(settings[id]));
  const isValid = points.length <= given.limits.points && points.every(({ x, y }) => isPlace(x) && Math.abs(y) === 1)
    && hasFewDigits(points) && frame.every(isPlace) && names.length === 2 && labels.length === 2
    && CHOICES.every(isOffered) && /^\d{1,6}$/.test(settings.seed) && /^\d$/.test(settings.longer);
  return isValid ? { ...settings, points, frame, names, labels } : null;
}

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
  return (areNumbers ? value(one) > value(other) : one.toLowerCase() > other.toLowerCase()) ? one : other;
}

// Returns the points, names and labels in a CSV file's text. It throws the sentence that says why there are none.
function dataIn(text) {
  const lines = text.replaceAll("−", "-").split(/\r\n|\r|\n/).map((line, n) => ({ line, number: n + 1 })).filter(({ line }) => /[^\s,;"]/.test(line));
  const separator = ["\t", ";", ","].find((mark) => cellsOf(lines.at(-1)?.line ?? "", mark).length === 3) ?? ",";
  // Between semicolons, a comma is the decimal mark.
  const asNumber = (cell) => (separator === ";" ? cell.replace(",", ".") : cell);
  const table = lines.map((entry) => ({ ...entry, cells: cellsOf(entry.line, separator) }));
  const isHeader = table[0]?.cells.length === 3 && !table[0].cells.slice(0, 2).some((cell) => /^[\d\s.,+-]*$/.test(cell) || fractionOf(cell));
  const names = isHeader ? table.shift().cells.slice(0, 2).map((name) => name.slice(0, LONGEST_NAME)) : ["x1", "x2"];
  if (!table.length || table.length > given.limits.points) throw say("csv_rows", table.length, given.limits.points);
  const bad = table.find(({ cells }) => cells.length !== 3 || !cells.slice(0, 2).map(asNumber).every(fractionOf));
  if (bad) throw say("csv_bad_line", bad.number, bad.line.slice(0, 60));
  const classOf = (label) => (fractionOf(label) ? String(numberOf(label)) : label.normalize().slice(0, LONGEST_NAME));
  const classes = [...new Set(table.map(({ cells }) => classOf(cells[2])))];
  if (classes.length > 2) throw say("csv_classes", classes.length, classes.slice(0, 6).join(", "));
  const positive = positiveLabel(classes);
  const points = table.map(({ cells }) => ({ x: cells.slice(0, 2).map(asNumber), y: classOf(cells[2]) === positive ? 1 : -1 }));
  if (!hasFewDigits(points)) throw say("csv_digits");
  return { points, names, labels: [positive ?? "+1", classes.find((label) => label !== positive) ?? "-1"] };
}

async function dataInFile(file) {
  let text;
  try {
    if (file.size > LARGEST_FILE) throw new RangeError();
    text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw say("csv_not_text", file.name);
  }
  return dataIn(text);
}
