"use strict";
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const rows = [...document.querySelectorAll("#steps tbody tr")];
const BLUE = "#0072b2", RED = "#d55e00";
let at = 0, timer = null;

function draw(parent, name, attributes, text) {
  const node = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

// Both axes have one scale, so that the weight vector stands at a right angle to the boundary.
function plane(svg) {
  const points = run.points.map(([x, y = 0]) => [x, y]);
  const spans = [0, 1].map((j) => [Math.min(...points.map((p) => p[j])), Math.max(...points.map((p) => p[j]))]);
  const half = 0.75 * Math.max(...spans.map(([low, high]) => high - low)) || 2;
  const centre = spans.map(([low, high]) => (low + high) / 2);
  const px = (x) => 215 + (180 * (x - centre[0])) / half, py = (y) => 185 - (180 * (y - centre[1])) / half;
  const power = 10 ** Math.floor(Math.log10(half / 2));
  const tick = power * [1, 2, 5, 10].find((k) => half / (k * power) <= 5);
  for (const j of [0, 1]) {
    for (let n = -5; n <= 5; n++) {
      const v = +((Math.round(centre[j] / tick) + n) * tick).toPrecision(12);
      if (Math.abs(v - centre[j]) > half) continue;
      draw(svg, "path", { d: j ? `M35 ${py(v)}H395` : `M${px(v)} 5V365`, stroke: v ? "#e4e8ee" : "#8793a3" });
      draw(svg, "text", j ? { x: 31, y: py(v) + 4, "text-anchor": "end" } : { x: px(v), y: 379, "text-anchor": "middle" }, v);
    }
  }
  draw(svg, "text", { x: 215, y: 396, "text-anchor": "middle" }, run.names[0]);
  draw(svg, "text", { transform: "translate(10 185) rotate(-90)", "text-anchor": "middle" }, run.names[1] ?? "");
  const clipped = draw(svg, "svg", { x: 35, y: 5, width: 360, height: 360, viewBox: "35 5 360 360" });
  const side = draw(clipped, "path", { fill: BLUE, opacity: 0.09 });
  points.forEach(([x, y], i) => run.signs[i] > 0
    ? draw(clipped, "rect", { x: px(x) - 5, y: py(y) - 5, width: 10, height: 10, fill: BLUE })
    : draw(clipped, "circle", { cx: px(x), cy: py(y), r: 5.5, fill: RED }));
  const mean = draw(clipped, "path", { id: "mean", stroke: "#009e73", "stroke-width": 2.5, "stroke-dasharray": "7 5" });
  const line = draw(clipped, "path", { id: "boundary", stroke: "#000", "stroke-width": 2 });
  const arrow = draw(clipped, "path", { stroke: "#a6478a", "stroke-width": 2.5, fill: "none" });
  const ring = draw(clipped, "circle", { r: 12, fill: "none", stroke: "#000", "stroke-width": 2 });
  const longest = Math.max(...run.steps.map((step) => Math.hypot(...step.now.slice(0, -1))));

  // The boundary's point nearest the centre and its unit normal, in pixels.
  function locate(vector) {
    const [w1, w2 = 0] = vector.slice(0, -1), length = Math.hypot(w1, w2);
    if (!length) return null;
    const away = (w1 * centre[0] + w2 * centre[1] + vector.at(-1)) / length, nx = w1 / length, ny = w2 / length;
    return { x: px(centre[0] - away * nx), y: py(centre[1] - away * ny), nx, ny: -ny, length };
  }
  const along = (b) => (b ? `M${b.x - 600 * b.ny} ${b.y + 600 * b.nx}l${1200 * b.ny} ${-1200 * b.nx}` : "");

  return (step) => {
    const b = locate(step.now);
    line.setAttribute("d", along(b));
    mean.setAttribute("d", along(locate(step.mean)));
    side.setAttribute("d", b ? `${along(b)}l${1e5 * b.nx} ${1e5 * b.ny}l${-1200 * b.ny} ${1200 * b.nx}z` : "");
    const size = b && 15 + (95 * b.length) / longest;
    arrow.setAttribute("d", b ? `M0 0H${size}m-9 -5l9 5l-9 5` : "");
    if (b) arrow.setAttribute("transform", `matrix(${b.nx} ${b.ny} ${-b.ny} ${b.nx} ${b.x} ${b.y})`);
    ring.setAttribute("cx", step.row === null ? -99 : px(points[step.row][0]));
    ring.setAttribute("cy", step.row === null ? -99 : py(points[step.row][1]));
  };
}

function bars(svg, title, values, names, low, high, stressed) {
  svg.replaceChildren();
  draw(svg, "text", { x: 200, y: 14, "text-anchor": "middle", "font-weight": 600 }, title);
  const width = 390 / values.length, y = (v) => 165 - (128 * (v - low)) / (high - low || 1);
  draw(svg, "path", { d: `M5 ${y(0)}H395`, stroke: "#8793a3" });
  values.forEach((v, n) => {
    const x = 5 + (n + 0.5) * width, top = Math.min(y(v), y(0));
    const fill = n === stressed ? "#e69f00" : v < 0 ? RED : BLUE;
    draw(svg, "rect", { x: x - 0.35 * width, y: top, width: 0.7 * width, height: Math.abs(y(v) - y(0)), fill });
    if (values.length <= 12) draw(svg, "text", { x, y: top - 4, "text-anchor": "middle" }, +v.toPrecision(3));
    if (n % Math.ceil(values.length / 12) === 0) draw(svg, "text", { x, y: 185, "text-anchor": "middle" }, names(n));
  });
}

function charts() {
  const extreme = (pick) => run.steps.reduce((best, step) => pick(best, ...step.now), 0);
  const low = extreme(Math.min), high = extreme(Math.max), most = Math.max(...run.updates);
  return (step) => {
    const name = (n) => (n < run.names.length ? `w${n + 1}` : "b");
    bars(byId("weights"), run.words.weights_now, step.now, name, low, high);
    bars(byId("updates"), run.words.updates_chart, run.updates, (n) => n + 1, 0, most, Math.floor((at - 1) / run.points.length));
  };
}

const paint = byId("plane") ? plane(byId("plane")) : charts();

function go(to) {
  rows[at - 1]?.removeAttribute("aria-current");
  at = Math.max(0, Math.min(rows.length, to));
  const row = rows[at - 1], box = document.querySelector("#steps .grid");
  row?.setAttribute("aria-current", "step");
  box.scrollTop = row ? row.offsetTop - box.clientHeight / 2 : 0;
  byId("slider").value = at;
  byId("count").textContent = `${at} / ${rows.length}`;
  byId("said").replaceChildren(...run.steps[at].text.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  paint(run.steps[at]);
  if (at === rows.length) play(false);
}

function play(on) {
  clearInterval(timer);
  if (on && at === rows.length) go(0);
  timer = on ? setInterval(() => go(at + 1), rows.length > 60 ? 120 : 900) : null;
  byId("play").textContent = on ? run.words.pause : run.words.play;
}

const jump = (to) => { play(false); go(to); };
const actions = {
  first: () => jump(0), back: () => jump(at - 1), play: () => play(!timer), next: () => jump(at + 1), last: () => jump(rows.length),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
rows.forEach((row, n) => (row.onclick = () => jump(n + 1)));
byId("slider").oninput = (event) => jump(+event.target.value);
document.onkeydown = (event) => {
  const action = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" }[event.key];
  const pressesButton = event.key === " " && event.target.tagName === "BUTTON";
  if (!action || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[action]();
};
go(0);
