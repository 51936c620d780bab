// What the player and the playground share: the picture of the plane, and the controls that walk a run.
const byId = (id) => document.getElementById(id);
const given = JSON.parse(byId("given").textContent);
const say = (name, ...values) => given.words[name].replace(/\{(\d)\}/g, (_, n) => values[n]);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function draw(parent, name, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function writeLines(parent, lines) {
  parent.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
}

const FRAME = { left: 48, top: 4, width: 346, height: 256 }; // within the picture's 400 × 294
const ROOM = 1.4; // the frame's size over the points' span
const MOST_SQUEEZE = 5; // one scale for both axes may shrink either by this much
const MOST_TICKS = 7, TICK_CHARACTERS = 48; // along an axis

class Plane {
  // One scale keeps w at a right angle to the boundary. It is given up where it would flatten the points.
  constructor(svg, places, names) {
    const sizes = [FRAME.width, FRAME.height];
    const ranges = [0, 1].map((j) => places.map((x) => x[j])).map((all) => [Math.min(...all), Math.max(...all)]);
    const needed = ranges.map(([low, high], j) => (ROOM * (high - low)) / sizes[j]);
    const common = Math.max(...needed) || (ROOM * Math.max(1, ...places[0].map(Math.abs))) / FRAME.height;
    this.oneScale = needed.every((scale) => !scale || common / scale <= MOST_SQUEEZE);
    this.perPixel = this.oneScale ? [common, common] : needed;
    this.centre = ranges.map(([low, high]) => (low + high) / 2);
    this.low = this.centre.map((middle, j) => middle - (this.perPixel[j] * sizes[j]) / 2);
    this.high = this.centre.map((middle, j) => middle + (this.perPixel[j] * sizes[j]) / 2);
    this.svg = svg;
    this.drawAxes(names);
    this.layer = draw(svg, "g");
  }

  pixel([x1, x2]) {
    return [FRAME.left + (x1 - this.low[0]) / this.perPixel[0], FRAME.top + (this.high[1] - x2) / this.perPixel[1]];
  }

  place([across, down]) {
    return [this.low[0] + (across - FRAME.left) * this.perPixel[0], this.high[1] - (down - FRAME.top) * this.perPixel[1]];
  }

  ticks(j) {
    const span = this.high[j] - this.low[j], power = 10 ** Math.floor(Math.log10(span / MOST_TICKS));
    const gap = power * [1, 2, 5, 10].find((k) => k === 10 || span / (k * power) <= MOST_TICKS);
    const all = Array.from({ length: MOST_TICKS + 1 }, (_, n) => (Math.ceil(this.low[j] / gap) + n) * gap);
    return all.filter((value) => value <= this.high[j]).map((value) => +value.toPrecision(12));
  }

  drawAxes(names) {
    const { left, top, width, height } = FRAME, svg = this.svg, middle = { "text-anchor": "middle" };
    const widest = Math.max(...this.ticks(0).map((value) => String(value).length));
    this.ticks(0).forEach((value, n, all) => {
      const [x] = this.pixel([value, 0]);
      draw(svg, "path", { d: `M${x} ${top}v${height}`, class: value ? "rule" : "axis" });
      if (n % 2 === 0 || widest * all.length <= TICK_CHARACTERS) draw(svg, "text", { x, y: top + height + 14, ...middle }, value);
    });
    for (const value of names.length > 1 ? this.ticks(1) : [0]) {
      const [, y] = this.pixel([0, value]);
      draw(svg, "path", { d: `M${left} ${y}h${width}`, class: value ? "rule" : "axis" });
      if (names.length === 1) continue;
      const label = draw(svg, "text", { x: left - 4, y: y + 4, "text-anchor": "end" }, value);
      const room = left - 18; // beside the axis's name
      if (label.getComputedTextLength() > room) label.style.fontSize = `${room / label.getComputedTextLength()}em`;
    }
    draw(svg, "text", { x: left + width / 2, y: top + height + 29, ...middle }, names[0]);
    draw(svg, "text", { transform: `translate(11 ${top + height / 2}) rotate(-90)`, ...middle }, names[1]);
  }

  // The part of the frame where w·x + b > 0, and the two ends of its boundary, in pixels.
  cut([w1, w2, b]) {
    const { low, high } = this, corners = [low, [high[0], low[1]], high, [low[0], high[1]]];
    const score = ([x1, x2]) => w1 * x1 + w2 * x2 + b, side = [], ends = [];
    corners.forEach((from, n) => {
      const to = corners[(n + 1) % corners.length];
      if (score(from) > 0) side.push(this.pixel(from));
      if (score(from) > 0 === score(to) > 0) return;
      const share = score(from) / (score(from) - score(to));
      ends.push(this.pixel(from.map((value, j) => value + share * (to[j] - value))));
      side.push(ends.at(-1));
    });
    return { side, ends };
  }

  clear() {
    this.layer.replaceChildren();
  }

  shade(vector) {
    draw(this.layer, "polygon", { points: this.cut(vector).side.join(" "), class: "side positive" });
    draw(this.layer, "polygon", { points: this.cut(vector.map((v) => -v)).side.join(" "), class: "side negative" });
  }

  line(vector, kind) {
    const { ends } = this.cut(vector);
    if (ends.length) draw(this.layer, "path", { id: kind, d: `M${ends.join("L")}`, class: `line ${kind}` });
  }

  // The direction of w, from the middle of the boundary.
  arrow(vector, length) {
    const { ends } = this.cut(vector);
    if (!ends.length || !this.oneScale) return;
    const from = [0, 1].map((j) => (ends[0][j] + ends[1][j]) / 2);
    const transform = `translate(${from}) rotate(${(-Math.atan2(vector[1], vector[0]) * 180) / Math.PI})`;
    draw(this.layer, "path", { id: "arrow", d: `M0 0H${length}m-8 -4l8 4l-8 4`, class: "line", transform });
  }

  point(place, sign) {
    const [x, y] = this.pixel(place);
    if (sign > 0) draw(this.layer, "rect", { x: x - 5, y: y - 5, width: 10, height: 10, class: "point positive" });
    else draw(this.layer, "circle", { cx: x, cy: y, r: 5.5, class: "point negative" });
  }

  ring(place, kind = "ring", r = 11) {
    const [cx, cy] = this.pixel(place);
    draw(this.layer, "circle", { cx, cy, r, class: kind });
  }

  // Why no boundary is to be seen, if none is.
  missing(vector) {
    if (!vector[0] && !vector[1]) return say("no_boundary");
    return this.cut(vector).ends.length ? "" : say("out_of_frame");
  }
}

const STEP_MILLISECONDS = 1000, SHORTEST_TICK = 40;

// Walks through steps, of which the first is the start. It stops at `barrier`, and tells `show` if it was held there.
class Controls {
  at = 0;
  barrier = Infinity;
  timer = null;

  constructor(steps, show) {
    this.steps = steps;
    this.show = show;
    const actions = {
      first: () => this.jump(0),
      back: () => this.jump(this.at - 1),
      play: () => this.play(!this.timer),
      next: () => this.jump(this.at + 1),
      last: () => this.jump(this.last),
      previous_update: () => this.jump(this.nearestUpdate(-1)),
      next_update: () => this.jump(this.nearestUpdate(1)),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    byId("slider").oninput = (event) => this.jump(+event.target.value);
    byId("speed").onchange = () => this.play(Boolean(this.timer));
    listenToKeys(actions);
  }

  get last() {
    return this.steps.length - 1;
  }

  nearestUpdate(direction) {
    let n = this.at + direction;
    while (this.steps[n] && !this.steps[n].updated) n += direction;
    return n;
  }

  go(to) {
    const wanted = clamp(to, 0, this.last), held = wanted > this.barrier;
    this.at = Math.min(wanted, this.barrier);
    // The length of a run would give away when it converges.
    Object.assign(byId("slider"), { max: Math.min(this.last, this.barrier + 1), value: this.at });
    byId("count").textContent = `${this.at} / ${this.barrier < this.last ? "?" : this.last}`;
    if (held || this.at === this.last) this.play(false);
    this.show(this.at, held);
  }

  jump(to) {
    this.play(false);
    this.go(to);
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = null;
    if (on && this.last) {
      if (this.at === this.last) this.go(0);
      const pause = STEP_MILLISECONDS / byId("speed").value, stride = Math.ceil(SHORTEST_TICK / pause);
      this.timer = setInterval(() => this.go(this.at + stride), pause * stride);
    }
    byId("play").textContent = say(this.timer ? "pause" : "play");
  }
}

function listenToKeys(actions) {
  // A click leaves the focus on its button. Space belongs to a control only if the keyboard went there.
  let clicked = false;
  document.addEventListener("pointerdown", () => (clicked = true));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = false;
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    const arrows = event.shiftKey ? { ArrowLeft: "previous_update", ArrowRight: "next_update" } : { ArrowLeft: "back", ArrowRight: "next" };
    const action = { ...arrows, Home: "first", End: "last", " ": "play" }[event.key];
    const users = action === "play" ? "button, input:not([type=range]), select, summary" : "select, [type=radio], #noise, .grid";
    if (!action || (!clicked && event.target.matches(users))) return;
    if (clicked) event.target.blur();
    event.preventDefault();
    actions[action]();
  });
}
