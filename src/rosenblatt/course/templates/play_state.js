// The playground's state, as it is kept in the page's address.
// A point is { x: two numbers as text, y: ±1 }. `frame` is two corners, which the picture is fitted around.
// `names` are the features', `labels` the classes' with +1 first, and `column` is the heading of the labels.
const CHOICES = ["hidden", "rate", "network_rate", "rule", "start", "order", "noise"]; // each is a control's id
const USUAL = {
  ...Object.fromEntries(CHOICES.map((id) => [id, byId(id).querySelector("[selected]")?.value ?? byId(id).defaultValue])),
  seed: "1",
  longer: "0", // how many times the run was asked to go on
};
const LONGEST_NAME = 200;

function frameAround(points) {
  const sorted = [0, 1].map((j) => points.map(({ x }) => x[j]).sort((a, b) => numberOf(a) - numberOf(b)));
  return [sorted.map((values) => values[0]), sorted.map((values) => values.at(-1))];
}

const withData = (state, { points, names, labels, column }) => ({ ...state, points, names, labels, column, frame: frameAround(points), longer: "0" });
const firstState = () => withData(USUAL, given.presets.first);
const hasFewDigits = (points) => String(commonUnit(points.flatMap(({ x }) => x))).length <= given.limits.unitDigits;

// The characters _ and * are the separators, since an address keeps them as they are.
const pointsText = (points) => points.map(({ x, y }) => [...x, y].join("_")).join("*");

function addressOf(state) {
  const fields = new URLSearchParams({
    points: pointsText(state.points),
    frame: state.frame.flat().join("_"),
  });
  for (const key of Object.keys(USUAL)) if (state[key] !== USUAL[key]) fields.set(key, state[key]);
  for (const name of state.names) fields.append("name", name);
  for (const label of state.labels) fields.append("label", label);
  if (state.column !== "y") fields.set("column", state.column);
  return `#${fields}`;
}

// Gives null for an address that this page cannot have written.
function stateAt(address) {
  const fields = new URLSearchParams(address.slice(1)), cells = (fields.get("points") ?? "?").split("*").filter(Boolean);
  const points = cells.map((cell) => cell.split("_")).map((parts) => ({ x: parts.slice(0, -1), y: +parts.at(-1) }));
  const corners = (fields.get("frame") ?? "").split("_"), frame = [corners.slice(0, 2), corners.slice(2)];
  const [names, labels] = ["name", "label"].map((key) => fields.getAll(key).map((text) => text.slice(0, LONGEST_NAME)));
  const column = (fields.get("column") ?? "y").slice(0, LONGEST_NAME);
  const settings = Object.fromEntries(Object.keys(USUAL).map((key) => [key, fields.get(key) ?? USUAL[key]]));
  const isPlace = (x) => x.length === 2 && x.every(fractionOf);
  const isOffered = (id) => (byId(id).options ? [...byId(id).options].some(({ value }) => value === settings[id]) : /^([1-4]?[05]|50)$/.test(settings[id]));
  const isValid = points.length <= given.limits.points && points.every(({ x, y }) => isPlace(x) && Math.abs(y) === 1)
    && hasFewDigits(points) && frame.every(isPlace) && names.length === 2 && labels.length === 2
    && CHOICES.every(isOffered) && /^\d{1,6}$/.test(settings.seed) && /^\d$/.test(settings.longer);
  return isValid ? { ...settings, points, frame, names, labels, column } : null;
}
