// The playground. Every change to the points or the settings trains afresh, and shows the end of the run.
const unit = BigInt(given.unit), grids = given.grids.map(BigInt);
const MOST_EPOCHS = 200;
const REACH = { mouse: 10, finger: 18 }, SHORTEST_DRAG = 5, KEY_STRIDE = 12; // in the picture's pixels

// Park and Miller's generator: the same page and the same clicks give the same run.
let seed = 1958;
const random = () => (seed = (seed * 48271) % 2147483647);
// A point keeps its lots, so that moving it changes neither the shuffled order nor where the noise falls.
const lots = () => ({ orderLot: random(), noiseLot: random() });
const firstPoints = () => given.points.map(({ x, y }) => ({ x: x.map(BigInt), y, ...lots() }));

const placeOf = (x) => x.map((value) => approximately(value, unit));
const written = (x) => x.map((value) => exactly(value, unit));
const tuple = (values) => `(${values.join(", ")})`;
const signed = (y) => (y > 0 ? "+1" : "-1");
const rounded = (value) => +value.toPrecision(4);

let points = firstPoints(), rows, settings, run, margin;
const plane = new Plane(byId("plane"), points.map(({ x }) => placeOf(x)), given.names);
const controls = new Controls([], show);
let cursor = snapped(plane.centre);

// Training

const byLot = (lot) => [...points.keys()].sort((a, b) => points[a][lot] - points[b][lot]);

function readSettings() {
  const [above, below] = byId("rate").value.split("/").map(BigInt), added = [...points.keys()];
  return {
    unit,
    rate: { above, below },
    rule: byId("rule").value,
    start: [...byId("start").value.split(",").map(BigInt), 0n],
    order: { given: added, reversed: [...added].reverse(), shuffled: byLot("orderLot") }[byId("order").value],
    epochs: Math.min(MOST_EPOCHS, Math.floor(given.limits.steps / points.length)),
  };
}

function retrain() {
  const noise = +byId("noise").value, noisy = new Set(byLot("noiseLot").slice(0, Math.round((points.length * noise) / 100)));
  rows = points.map(({ x, y }, n) => ({ x: [...x, unit], y: noisy.has(n) ? -y : y, noisy: noisy.has(n), place: placeOf(x) }));
  settings = readSettings();
  run = train(rows, settings);
  margin = rows.length ? widestMargin(rows) : null;
  byId("noise_share").textContent = `${noise}%`;
  byId("noise_key").hidden = !noisy.size;
  byId("rate_scales").hidden = !fromZero() || settings.rate.above === settings.rate.below;
  byId("redraw").disabled = !noise && byId("order").value !== "shuffled";
  byId("hand_over").hidden = !rows.length;
  byId("csv").textContent = ["x1,x2,y", ...rows.map(({ x, y }) => [...written(x.slice(0, 2)), signed(y)]), ""].join("\n");
  byId("command").textContent = command();
  controls.steps = run.steps;
  controls.jump(controls.last);
}

const fromZero = () => settings.start.every((value) => !value);

function command() {
  const { rate, rule, start, order, epochs } = settings, parts = ["rosenblatt trace points.csv"];
  if (rate.above !== rate.below) parts.push(`--eta ${exactly(rate.above, rate.below)}`);
  if (rule !== "margin") parts.push(`--update ${rule}`);
  if (!fromZero()) parts.push(`--weights=${start.slice(0, 2)}`);
  if (byId("order").value !== "given") parts.push(`--order ${order.map((row) => row + 1)}`);
  if (run.stop === "max_iter") parts.push(`--max-iter ${epochs}`);
  parts.push("--average");
  if (run.steps.at(-1).mistakes * rows.length * 2 <= given.limits.products) parts.push("--pocket"); // or trace would refuse
  if (given.lang !== "en") parts.push(`--lang ${given.lang}`);
  return parts.join(" ");
}

// Showing a step

function arithmetic(at) {
  const step = run.steps[at], held = (vector) => vector.map((value) => exactly(value, run.scale));
  if (!at) return [say("play_begin", tuple(held(step.now).slice(0, 2)))];
  const { x, y } = rows[step.row], term = (text) => (/[-/]/.test(text) ? `(${text})` : text);
  const [w1, w2, b] = held(run.steps[at - 1].now).map(term), [x1, x2] = written(x), score = (s) => exactly(s, run.scale * unit);
  const test = settings.rule === "margin"
    ? `y·s = ${score(BigInt(y) * step.score)} ${step.updated ? "≤" : ">"} 0`
    : `ŷ = ${signed(predict(step.score))} ${step.updated ? "≠" : "="} y`;
  return [
    say("play_step", step.epoch, step.row + 1, tuple([x1, x2]), signed(y)),
    `s = ${w1}·${term(x1)} + ${w2}·${term(x2)} + ${b} = ${score(step.score)}`,
    say(step.updated ? "so_update" : "so_keep", test),
  ];
}

function showBound(mistakes) {
  byId("used").hidden = !margin || !fromZero();
  if (!margin) {
    byId("bound").textContent = rows.length ? say("play_no_bound", mistakes) : "";
    return;
  }
  const longest = rows.map(({ x }) => dot(x, x)).reduce((a, b) => (b > a ? b : a));
  const bound = approximately(longest * dot(margin.v, margin.v), margin.divisor ** 2n);
  const radius = Math.sqrt(approximately(longest, unit ** 2n)), gamma = radius / Math.sqrt(bound);
  const shown = bound.toLocaleString("en", { maximumFractionDigits: 2 });
  byId("bound").textContent = say(fromZero() ? "play_bound" : "play_bound_from_zero", mistakes, shown, rounded(radius), rounded(gamma));
  byId("used").value = mistakes / bound;
}

// Draws a boundary, and fills in its line of the table.
function showBoundary(kind, vector, divisor) {
  const [w1, w2, b] = vector.map((value) => approximately(value, divisor));
  const cells = [tuple([w1, w2].map(rounded)), rounded(b), `${run.rightUnder(vector)}/${rows.length}`];
  byId(`${kind}_row`).querySelectorAll("td").forEach((cell, n) => (cell.textContent = cells[n]));
  plane.line([w1, w2, b], kind);
}

function notice(at, now) {
  if (!rows.length) return say("play_empty");
  const ending = at === controls.last ? say(`run_${run.stop}`, run.period ?? settings.epochs) : "";
  const full = rows.length === given.limits.points ? say("play_full", rows.length) : "";
  return [plane.missing(now), ending, full].filter(Boolean).join(" ");
}

function show(at) {
  const step = run.steps[at], now = step.now.map((value) => approximately(value, run.scale));
  plane.clear();
  plane.shade(now);
  showBoundary("pocket", step.pocket, run.scale);
  showBoundary("boundary", step.now, run.scale);
  showBoundary("mean", at ? step.total : step.now, run.scale * BigInt(at || 1));
  for (const { place, y, noisy } of rows) {
    plane.point(place, y);
    if (noisy) plane.ring(place, "noisy", 9);
  }
  if (at && at < controls.last) plane.ring(rows[step.row].place);
  draw(plane.layer, "path", { id: "cursor", class: "line", d: `M${plane.pixel(placeOf(cursor))}m-15 0h9m12 0h9m-15 -15v9m0 12v9` });
  writeLines(byId("said"), arithmetic(at));
  showBound(step.mistakes);
  byId("notice").textContent = notice(at, now);
}

// Changing the points

// The nearest place on the grid, inside the frame.
function snapped(place) {
  return placeOf(grids).map((grid, j) => {
    const count = clamp(Math.round(place[j] / grid), Math.ceil(plane.low[j] / grid), Math.floor(plane.high[j] / grid));
    return BigInt(count) * grids[j];
  });
}

function pointNear([across, down], reach) {
  const distances = rows.map(({ place }) => plane.pixel(place)).map(([x, y]) => Math.hypot(x - across, y - down));
  const least = Math.min(...distances);
  return least <= reach ? points[distances.indexOf(least)] : undefined;
}

function remove(point) {
  points = points.filter((other) => other !== point);
  retrain();
}

function tap(point, x) {
  const tool = document.querySelector("[name=tool]:checked").value;
  if (tool === "erase") return remove(point);
  if (point) point.y = -point.y;
  else if (points.length < given.limits.points) points.push({ x, y: +tool, ...lots() });
  retrain();
}

function pixelOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plane.svg.getScreenCTM().inverse());
  return [x, y];
}

let press = null;
plane.svg.onpointerdown = (event) => {
  if (event.button || !event.isPrimary) return;
  const from = pixelOf(event), point = pointNear(from, event.pointerType === "mouse" ? REACH.mouse : REACH.finger);
  const inFrame = plane.place(from).every((value, j) => plane.low[j] <= value && value <= plane.high[j]);
  if (!point && !inFrame) return;
  press = { from, point, dragged: false };
  plane.svg.setPointerCapture(event.pointerId);
};
plane.svg.onpointermove = (event) => {
  if (!press || !event.isPrimary) return;
  const to = pixelOf(event);
  press.dragged ||= Math.hypot(to[0] - press.from[0], to[1] - press.from[1]) >= SHORTEST_DRAG;
  if (!press.dragged || !press.point) return;
  press.point.x = snapped(plane.place(to));
  retrain();
};
plane.svg.onpointerup = (event) => {
  if (!press || !event.isPrimary) return;
  if (!press.dragged) tap(press.point, snapped(plane.place(press.from)));
  press = null;
};
plane.svg.onpointercancel = () => (press = null);

let chosen; // the point at the cursor. It stays chosen while it is moved across another.
const pointAtCursor = () => pointNear(plane.pixel(placeOf(cursor)), KEY_STRIDE / 2);

function moveCursor([across, down], withPoint) {
  const [x, y] = plane.pixel(placeOf(cursor));
  cursor = snapped(plane.place([x + KEY_STRIDE * across, y + KEY_STRIDE * down]));
  if (withPoint && chosen) {
    chosen.x = cursor;
    retrain();
  } else {
    chosen = pointAtCursor();
  }
}

function choose(direction) {
  const from = chosen ? points.indexOf(chosen) : Math.min(0, -direction);
  chosen = points.at((from + direction) % points.length);
  cursor = chosen?.x ?? cursor;
}

plane.svg.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!points.includes(chosen)) chosen = pointAtCursor();
  if (arrow) moveCursor(arrow, event.shiftKey);
  else if (event.code === "KeyN") choose(1);
  else if (event.code === "KeyP") choose(-1);
  else if (event.key === "Enter") tap(chosen, cursor);
  else if (event.key === "Delete" || event.key === "Backspace") remove(chosen);
  else return;
  event.preventDefault();
  if (!points.includes(chosen)) chosen = pointAtCursor();
  const n = points.indexOf(chosen);
  byId("where").textContent = chosen ? say("play_point", n + 1, tuple(written(chosen.x)), signed(rows[n].y)) : say("play_cursor", tuple(written(cursor)));
  show(controls.at);
};
plane.svg.addEventListener("blur", () => (byId("where").textContent = ""));

// Only Tab puts the focus in the picture, so after a click the arrows still step through the run.
plane.svg.onmousedown = (event) => {
  event.preventDefault();
  document.activeElement.blur();
};

function replacePoints(others) {
  points = others;
  retrain();
}

byId("clear").onclick = () => replacePoints([]);
byId("reset").onclick = () => replacePoints(firstPoints());
byId("redraw").onclick = () => replacePoints(points.map((point) => ({ ...point, ...lots() })));
byId("settings").oninput = retrain;
byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([byId("csv").textContent], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "points.csv" }).click();
};
byId("scales").hidden = plane.oneScale;
retrain();
