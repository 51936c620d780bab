// The playground. Every change to the points or the settings trains afresh, and shows the end of the run.
// All distances are in the picture's pixels. A finger is less exact than a mouse.
const REACH = { mouse: 10, finger: 18 }, SHORTEST_DRAG = { mouse: 4, finger: 12 }, LONGEST_TAP = 30;
const TAP_GRID = 22, DRAG_GRID = 3; // the least spacing of the places that a tap or a drag snaps to
const MARKER_WIDTH = 12; // a tap adds no point nearer than this to another

let state, rows, run, plane, cursor;
const controls = new Controls([], show);
const placeOf = (x) => x.map(numberOf);

// Training and showing

function fitPicture() {
  const before = plane?.drawnFor, fitTo = (frame) => new Plane(byId("plane"), frame.map(placeOf), state.names);
  const wanted = JSON.stringify([state.frame, state.names]);
  if (before !== wanted) plane = fitTo(state.frame);
  if (state.points.every(({ x }) => plane.holds(placeOf(x)))) plane.drawnFor = wanted;
  else plane = fitTo((state.frame = frameAround(state.points))); // the address was edited by hand
  if (plane.drawnFor !== before || !cursor) cursor = snapped(plane.centre, TAP_GRID);
  byId("scales").hidden = plane.oneScale;
}

function showSettings() {
  const layered = state.hidden !== "0", noise = +state.noise;
  for (const id of CHOICES) byId(id).value = state[id];
  document.querySelectorAll(".label").forEach((node, n) => (node.textContent = state.labels[n]));
  document.body.classList.toggle("layered", layered);
  byId("noise_share").textContent = `${noise}%`;
  byId("noise_key").hidden = !rows.some(({ noisy }) => noisy);
  byId("rate_scales").hidden = layered || state.start !== "0,0" || state.rate === "1";
  byId("redraw").disabled = !noise && state.order !== "shuffled" && !layered;
  byId("undo").setAttribute("aria-disabled", !timeline[position - 1]);
  byId("redo").setAttribute("aria-disabled", !timeline[position + 1]);
  // The list stays on an example until its points change, so that the arrow keys can move through it.
  const example = given.presets[byId("preset").value];
  if (example && pointsText(example.points) !== pointsText(state.points)) byId("preset").value = "";
}

function showOutcome() {
  const { text, buttons } = rows.length ? run.verdict() : { text: say("play_empty"), buttons: [] };
  byId("notice").textContent = text;
  for (const id of ["add_layer", "go_on", "restart"]) byId(id).hidden = !buttons.includes(id);
  const { file, csv, command, remarks } = run.handOver();
  byId("hand_over").hidden = !rows.length;
  byId("csv").textContent = csv;
  byId("command").textContent = command;
  byId("remarks").textContent = remarks.join(" ");
  Object.assign(byId("save"), { textContent: say("play_save", file), value: file });
}

function retrain(shownStep = Infinity) {
  const count = state.points.length;
  const noisy = new Set(shuffledPositions(count, -state.seed - 1).slice(0, Math.round((count * state.noise) / 100)));
  rows = state.points.map(({ x, y }, n) => ({ x, place: placeOf(x), y: noisy.has(n) ? -y : y, noisy: noisy.has(n) }));
  run = state.hidden === "0" ? new PerceptronRun(rows, state) : new NetworkRun(rows, state);
  fitPicture();
  showSettings();
  showOutcome();
  Object.assign(controls, { steps: run.steps, pace: run.pace });
  controls.begin(shownStep);
}

function show(at) {
  plane.clear(rows.map(({ place }) => place));
  const { lines, row } = run.show(plane, at);
  for (const { place, y, noisy } of rows) {
    plane.point(place, y);
    if (noisy) plane.ring(place, "noisy", 9);
  }
  if (row !== undefined && at < controls.last) plane.ring(rows[row].place);
  draw(plane.layer, "path", { id: "cursor", class: "line", d: `M${plane.pixel(placeOf(cursor))}m-15 0h9m12 0h9m-15 -15v9m0 12v9` });
  writeLines(byId("said"), lines);
}

const tell = (message) => (byId("message").textContent = message);

// Changing the points

// The grid's spacing along an axis: 1, 2 or 5 times a power of ten, and at least `pixels` wide.
function spacing(j, pixels) {
  const least = pixels * plane.perPixel[j], power = Math.floor(Math.log10(least));
  return `${[1, 2, 5, 10].find((factor) => factor * 10 ** power >= least) ?? 10}e${power}`;
}

// The nearest place on the grid, inside the frame.
function snapped(place, pixels) {
  return place.map((value, j) => {
    const [factor, power] = spacing(j, pixels).split("e").map(BigInt), gap = +spacing(j, pixels);
    const count = BigInt(clamp(Math.round(value / gap), Math.ceil(plane.low[j] / gap), Math.floor(plane.high[j] / gap)));
    return power < 0n ? exactly(count * factor, 10n ** -power) : String(count * factor * 10n ** power);
  });
}

// The position of the nearest point within reach, or -1.
function pointNear([across, down], reach) {
  const distances = rows.map(({ place }) => plane.pixel(place)).map(([x, y]) => Math.hypot(x - across, y - down));
  const least = Math.min(...distances);
  return least <= reach ? distances.indexOf(least) : -1;
}

const edited = (n, changes) => state.points.map((point, k) => (k === n ? { ...point, ...changes } : point));
const remove = (n) => change({ points: state.points.filter((_, k) => k !== n) });

let lastAdded; // the pixel of the tap that last added a point, and the points after it

function repeatsLastTap([across, down]) {
  if (lastAdded?.points !== state.points) return false;
  return Math.hypot(across - lastAdded.pixel[0], down - lastAdded.pixel[1]) < MARKER_WIDTH;
}

// Adds a point on the coarse grid or, if that place is taken, on the fine one.
function add(place, y) {
  if (state.points.length >= given.limits.points) return tell(say("play_full", given.limits.points));
  const isFree = (x) => pointNear(plane.pixel(placeOf(x)), MARKER_WIDTH) < 0;
  const x = [TAP_GRID, DRAG_GRID].map((pixels) => snapped(place, pixels)).find(isFree);
  const pixel = plane.pixel(place);
  if (!x || repeatsLastTap(pixel)) return tell(say("play_taken"));
  change({ points: [...state.points, { x, y }] });
  lastAdded = { pixel, points: state.points };
}

function tap(place, n) {
  const tool = document.querySelector("[name=tool]:checked").value;
  if (tool === "erase") remove(n);
  else if (tool !== "flip") add(place, +tool);
  else if (n >= 0) change({ points: edited(n, { y: -state.points[n].y }) });
}

const svg = byId("plane");

function pixelOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x, y];
}

let press = null;
svg.onpointerdown = (event) => {
  if (event.button || !event.isPrimary) return;
  const from = pixelOf(event), pointer = event.pointerType === "mouse" ? "mouse" : "finger", n = pointNear(from, REACH[pointer]);
  if (n < 0 && !plane.holds(plane.place(from))) return;
  press = { from, n, dragged: false, shortestDrag: n < 0 ? LONGEST_TAP : SHORTEST_DRAG[pointer] };
  svg.setPointerCapture(event.pointerId);
};
svg.onpointermove = (event) => {
  if (!press || !event.isPrimary) return;
  const to = pixelOf(event);
  press.dragged ||= Math.hypot(to[0] - press.from[0], to[1] - press.from[1]) >= press.shortestDrag;
  if (!press.dragged || press.n < 0) return;
  state = { ...state, points: edited(press.n, { x: snapped(plane.place(to), DRAG_GRID) }) };
  retrain();
};
svg.onpointerup = svg.onpointercancel = (event) => {
  if (!press || !event.isPrimary) return;
  if (press.dragged) change({});
  else if (event.type === "pointerup") tap(plane.place(press.from), press.n);
  press = null;
};

let chosen = -1; // the point at the cursor. It stays chosen while it is moved across another
const pointAtCursor = () => pointNear(plane.pixel(placeOf(cursor)), TAP_GRID / 2);

function moveCursor(arrow, withPoint) {
  cursor = snapped(placeOf(cursor).map((value, j) => value + arrow[j] * spacing(j, TAP_GRID)), TAP_GRID);
  if (withPoint && chosen >= 0) change({ points: edited(chosen, { x: cursor }) });
  else chosen = pointAtCursor();
}

function choose(direction) {
  const count = state.points.length;
  chosen = count ? ((chosen < 0 ? Math.min(0, -direction) : chosen) + direction + count) % count : -1;
  cursor = state.points[chosen]?.x ?? cursor;
}

svg.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  const findChosen = () => String(state.points[chosen]?.x) === String(cursor) || (chosen = pointAtCursor());
  findChosen();
  if (arrow) moveCursor(arrow, event.shiftKey);
  else if (event.code === "KeyN") choose(1);
  else if (event.code === "KeyP") choose(-1);
  else if (event.key === "Enter") tap(placeOf(cursor), chosen);
  else if (event.key === "Delete" || event.key === "Backspace") remove(chosen);
  else return;
  event.preventDefault();
  findChosen();
  tell(chosen < 0 ? say("play_cursor", tuple(cursor)) : say("play_point", chosen + 1, tuple(rows[chosen].x), signed(rows[chosen].y)));
  show(controls.at);
};

// Only Tab puts the focus in the picture, so after a click the arrows still step through the run.
svg.onmousedown = (event) => {
  event.preventDefault();
  document.activeElement.blur();
};

// The other controls

const HIDDEN_UNITS = "4"; // enough to learn XOR from almost any start
const reshuffle = () => change({ seed: String((+state.seed + 1) % 1e6) });

for (const id of CHOICES) byId(id).onchange = ({ target }) => change({ [id]: target.value, longer: "0" });
byId("noise").oninput = ({ target }) => (byId("noise_share").textContent = `${target.value}%`);
byId("preset").onchange = ({ target }) => change(withData(state, given.presets[target.value]));
byId("undo").onclick = () => travel(-1);
byId("redo").onclick = () => travel(1);
byId("clear").onclick = () => change({ points: [], longer: "0" });
byId("redraw").onclick = byId("restart").onclick = reshuffle;
byId("go_on").onclick = () => change({ longer: String(+state.longer + 1) });
byId("add_layer").onclick = () => change({ hidden: HIDDEN_UNITS, longer: "0" });
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  try {
    const data = await dataInFile(target.files[0]);
    change(withData(state, data));
    tell(say("csv_loaded", data.points.length, data.labels[0]));
  } catch (problem) {
    if (typeof problem !== "string") throw problem;
    tell(problem);
  }
  target.value = ""; // so that the same file can be loaded again
  byId("message").scrollIntoView({ block: "nearest" });
};
byId("save").onclick = ({ target }) => {
  const text = byId("csv").textContent;
  const mark = /[^\x00-\x7f]/.test(text) ? "\ufeff" : ""; // by which Excel knows UTF-8
  const href = URL.createObjectURL(new Blob([mark, text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: target.value }).click();
};
document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["KeyZ", "KeyY"].includes(event.code)) return;
  event.preventDefault();
  travel(event.code === "KeyY" || event.shiftKey ? 1 : -1);
});
addEventListener("popstate", openAddress);
openAddress();
