// Plays a run that Python has worked out. While a step is `asked`, its row is shown under the weights before it.
const { steps } = given;
const rows = [...document.querySelectorAll("#steps tbody tr")];
const ARROW = { shortest: 14, longest: 60 };
const MOST_NAMED_BARS = 12;

// A painter is a function that draws one step, and returns any remark on the picture. The next two functions make one.
function planePainter() {
  const places = given.points.map(({ x: [x1, x2 = 0] }) => [x1, x2]);
  const inPlane = (vector) => (vector.length === 3 ? vector : [vector[0], 0, vector[1]]);
  const boundaries = steps.filter((step, n) => step.state !== steps[n - 1]?.state).map((step) => inPlane(step.now));
  const plane = new Plane(byId("plane"), places, given.names, boundaries);
  const length = (step) => Math.hypot(...step.now.slice(0, -1));
  const longest = Math.max(...steps.map(length));
  byId("scales").hidden = plane.oneScale;
  byId("arrow_key").hidden = !plane.oneScale;
  return (at, asked) => {
    const step = steps[at], now = inPlane(step.now), { row } = asked ?? step;
    plane.clear(places);
    plane.shade(now);
    if (at && step.state !== steps[at - 1].state && !asked) plane.line(inPlane(steps[at - 1].now), "before");
    if (step.mean) plane.line(inPlane(step.mean), "mean", say("average"));
    plane.line(now, "boundary");
    plane.arrow(now, ARROW.shortest + ((ARROW.longest - ARROW.shortest) * length(step)) / longest);
    places.forEach((place, n) => plane.point(place, given.points[n].y));
    if (row !== undefined) plane.ring(places[row]);
    return plane.missing(now);
  };
}

function bars(svg, { title, values, slots, low, high, name, kind }) {
  const width = 390 / slots, y = (value) => 125 - (92 * (value - low)) / (high - low || 1), middle = { "text-anchor": "middle" };
  svg.replaceChildren();
  draw(svg, "text", { x: 200, y: 14, "font-weight": 600, ...middle }, title);
  draw(svg, "path", { d: `M5 ${y(0)}H395`, class: "axis" });
  values.forEach((value, n) => {
    const x = 5 + (n + 0.5) * width, top = Math.min(y(value), y(0));
    draw(svg, "rect", { x: x - 0.35 * width, y: top, width: 0.7 * width, height: Math.abs(y(value) - y(0)), class: kind(value) });
    if (slots <= MOST_NAMED_BARS) draw(svg, "text", { x, y: top - 4, ...middle }, +value.toPrecision(3));
    if (n % Math.ceil(slots / MOST_NAMED_BARS) === 0) draw(svg, "text", { x, y: 140, ...middle }, name(n));
  });
}

function chartPainter() {
  const extreme = (pick) => steps.reduce((best, step) => pick(best, ...step.now), 0);
  const low = extreme(Math.min), high = extreme(Math.max);
  return (at) => {
    const { now } = steps[at], updates = Array(steps[at].epoch ?? 0).fill(0);
    for (const step of steps.slice(1, at + 1)) if (step.updated) updates[step.epoch - 1] += 1;
    bars(byId("weights"), {
      title: say("weights_now"), values: now, slots: now.length, low, high,
      name: (n) => (n < given.names.length ? `w${n + 1}` : "b"), kind: (value) => (value < 0 ? "negative" : "positive"),
    });
    bars(byId("updates"), {
      title: say("updates_chart"), values: updates, slots: given.epochs, low: 0, high: given.mostUpdates,
      name: (n) => n + 1, kind: () => "neutral",
    });
    return "";
  };
}

const paint = byId("plane") ? planePainter() : chartPainter();
const controls = new Controls(steps, show);
let guesses = new Map(); // maps each step that the student guessed to whether the guess was right

function verdict(at) {
  if (!guesses.has(at)) return "";
  return say(guesses.get(at) ? "guess_right" : "guess_wrong", [...guesses.values()].filter(Boolean).length, guesses.size);
}

function show(at, held) {
  const step = steps[at], asked = held ? steps[at + 1] : null;
  const ending = at >= given.ending.step ? given.ending.text : "";
  byId("notice").textContent = `${paint(at, asked)} ${ending}`.trim();
  byId("verdict").textContent = asked ? "" : verdict(at);
  writeLines(byId("said"), asked ? asked.text.slice(0, 1) : step.text);
  byId("state").textContent = step.state;
  writeLines(byId("more"), asked ? [] : step.more);
  byId("question").hidden = !asked;
  byId("outcome").hidden = controls.barrier < controls.last;

  const row = rows[at - 1], box = document.querySelector("#steps .grid");
  box.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "step");
  // The row goes to the middle of what the headings leave free.
  const headings = box.querySelector("thead").offsetHeight;
  box.scrollTop = row ? row.offsetTop - (box.clientHeight + headings - row.offsetHeight) / 2 : 0;
}

function revealUpTo(barrier) {
  controls.barrier = barrier;
  rows.forEach((row, n) => (row.hidden = n >= barrier));
  fitTable();
}

function guess(updated) {
  if (byId("question").hidden) return;
  const at = controls.at + 1;
  guesses.set(at, steps[at].updated === updated);
  revealUpTo(at);
  controls.jump(at);
  byId("next").focus({ preventScroll: true }); // the button that had the focus is now hidden
}

byId("guess").onchange = ({ target }) => {
  const from = controls.at === controls.last ? 0 : controls.at;
  guesses = new Map();
  revealUpTo(target.checked ? from : Infinity);
  controls.jump(target.checked ? from + 1 : controls.at);
};
byId("guess_update").onclick = () => guess(true);
byId("guess_keep").onclick = () => guess(false);
document.addEventListener("keydown", (event) => {
  // Keys are matched by their position, so that they work while the keyboard types Hangul.
  const plain = !(event.altKey || event.ctrlKey || event.metaKey);
  if (plain && ["KeyU", "KeyK"].includes(event.code)) guess(event.code === "KeyU");
});
rows.forEach((row, n) => (row.onclick = () => controls.jump(n + 1)));

// Where the table is too wide, drop the columns that the step's arithmetic also gives, so that w and b stay in view.
function fitTable() {
  const box = document.querySelector("#steps .grid"), lines = [...box.querySelectorAll("tr")];
  const showsUpTo = (column) => lines[0].cells[column].offsetLeft + lines[0].cells[column].offsetWidth <= box.clientWidth + 1;
  const spareUntilInView = (last) => {
    box.querySelectorAll(".spared").forEach((cell) => cell.classList.remove("spared"));
    for (const column of given.spareColumns) {
      if (!showsUpTo(last)) lines.forEach((line) => line.cells[column].classList.add("spared"));
    }
    return showsUpTo(last);
  };
  box.classList.remove("wrapped");
  box.classList.toggle("wrapped", !spareUntilInView(lines[0].cells.length - 1) && !spareUntilInView(given.lastWeightColumn));
}

addEventListener("resize", fitTable);
fitTable();
controls.begin(stepInAddress() ?? 0);
