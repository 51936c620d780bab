// The picture of two features: axes, points and boundaries.
const FRAME = { left: 48, top: 4, width: 346, height: 256 }; // within the picture's 400 × 294
const PADDING = 1.4; // the frame's size over the points' span
const MOST_SQUEEZE = 5; // one scale for both axes may shrink either by this much
const MOST_WIDENING = 2; // a boundary further off than this many diagonals of the frame stays outside
const CELL = 6; // pixels between the places at which a bent boundary is worked out
const MOST_TICKS = 7, TICK_CHARACTERS = 48; // along an axis
// Where a line's name is tried, in turn: as a share of the line's length, and then of the way to the frame's middle.
const NAME_PLACES = [0, 0.1, 0.2].flatMap((inward) => [0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6, 0.5].map((along) => ({ along, inward })));
const NAME_HEIGHT = 14;

// Of a polygon whose corners are [x, y, score]: the part where the score is above 0, and where its edges cross 0.
function positivePart(corners) {
  const side = [], ends = [];
  corners.forEach(([x, y, score], n) => {
    const [nextX, nextY, nextScore] = corners[(n + 1) % corners.length];
    if (score > 0) side.push([x, y]);
    if (score > 0 === nextScore > 0) return;
    const share = score / (score - nextScore);
    ends.push([x + share * (nextX - x), y + share * (nextY - y)]);
    side.push(ends.at(-1));
  });
  return { side, ends };
}

class Plane {
  // Fits the frame around `places`, which are points in the features' units. It widens to show nearby `boundaries`.
  constructor(svg, places, names, boundaries = []) {
    this.fit(places);
    const reach = MOST_WIDENING * Math.hypot(this.high[0] - this.low[0], this.high[1] - this.low[1]);
    const missed = boundaries.filter((vector) => (vector[0] || vector[1]) && !this.cut(vector).ends.length);
    const nearest = missed.map((vector) => this.nearestOn(vector));
    this.fit([...places, ...nearest.filter((x) => Math.hypot(x[0] - this.centre[0], x[1] - this.centre[1]) <= reach)]);
    this.svg = svg;
    svg.replaceChildren();
    this.drawAxes(names);
    this.layer = draw(svg, "g");
    this.nameLayer = draw(svg, "g"); // above the lines, which would strike the names through
  }

  // The place on a boundary that is nearest to the middle of the frame.
  nearestOn([w1, w2, b]) {
    const [x1, x2] = this.centre, away = (w1 * x1 + w2 * x2 + b) / (w1 * w1 + w2 * w2);
    return [x1 - away * w1, x2 - away * w2];
  }

  holds(place) {
    return place.every((value, j) => this.low[j] <= value && value <= this.high[j]);
  }

  // One scale keeps w at a right angle to the boundary. It is given up where it would flatten the points.
  fit(places) {
    const sizes = [FRAME.width, FRAME.height];
    const ranges = [0, 1].map((j) => places.map((x) => x[j])).map((all) => [Math.min(...all), Math.max(...all)]);
    const needed = ranges.map(([low, high], j) => (PADDING * (high - low)) / sizes[j]);
    const common = Math.max(...needed) || (PADDING * Math.max(1, ...places[0].map(Math.abs))) / FRAME.height;
    this.oneScale = needed.every((scale) => !scale || common / scale <= MOST_SQUEEZE);
    this.perPixel = this.oneScale ? [common, common] : needed;
    this.centre = ranges.map(([low, high]) => (low + high) / 2);
    this.low = this.centre.map((middle, j) => middle - (this.perPixel[j] * sizes[j]) / 2);
    this.high = this.centre.map((middle, j) => middle + (this.perPixel[j] * sizes[j]) / 2);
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
      const labelWidth = left - 18; // beside the axis's name
      if (label.getComputedTextLength() > labelWidth) label.style.fontSize = `${labelWidth / label.getComputedTextLength()}em`;
    }
    draw(svg, "text", { x: left + width / 2, y: top + height + 29, ...middle }, names[0]);
    draw(svg, "text", { transform: `translate(11 ${top + height / 2}) rotate(-90)`, ...middle }, names[1]);
  }

  // The part of the frame where w·x + b > 0, and the two ends of its boundary, in pixels.
  cut([w1, w2, b]) {
    const { low, high } = this, corners = [low, [high[0], low[1]], high, [low[0], high[1]]];
    return positivePart(corners.map((x) => [...this.pixel(x), w1 * x[0] + w2 * x[1] + b]));
  }

  // Shades the frame by the sign of `score(place)`, and draws the curve on which that score is 0.
  bent(score) {
    const [columns, rows] = [FRAME.width, FRAME.height].map((size) => Math.round(size / CELL));
    const corner = (i, j) => {
      const pixel = [FRAME.left + (i * FRAME.width) / columns, FRAME.top + (j * FRAME.height) / rows];
      return [...pixel, score(this.place(pixel))];
    };
    const grid = Array.from({ length: columns + 1 }, (_, i) => Array.from({ length: rows + 1 }, (_, j) => corner(i, j)));
    const path = (pixels) => (pixels.length ? `M${pixels.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}` : "");
    let positive = "", negative = "", curve = "";
    for (let i = 0; i < columns; i++) {
      for (let j = 0; j < rows; j++) {
        const cell = [grid[i][j], grid[i + 1][j], grid[i + 1][j + 1], grid[i][j + 1]], { side, ends } = positivePart(cell);
        positive += path(side);
        negative += path(positivePart(cell.map(([x, y, value]) => [x, y, -value])).side);
        curve += path(ends.slice(0, 2)) + path(ends.slice(2));
      }
    }
    draw(this.layer, "path", { d: positive, class: "side positive" });
    draw(this.layer, "path", { d: negative, class: "side negative" });
    draw(this.layer, "path", { id: "boundary", d: curve, class: "line bent" });
  }

  // Begins a new drawing, in which names keep clear of the points at `places` if they can.
  clear(places) {
    this.markers = places.map((place) => this.pixel(place)).map(([x, y]) => ({ x, y: y + 4, halfWidth: 6 }));
    this.layer.replaceChildren();
    this.nameLayer.replaceChildren();
    this.written = [];
  }

  shade(vector) {
    draw(this.layer, "polygon", { points: this.cut(vector).side.join(" "), class: "side positive" });
    draw(this.layer, "polygon", { points: this.cut(vector.map((v) => -v)).side.join(" "), class: "side negative" });
  }

  // Draws the line of (w1, w2, b). A `name` is written on it, so that it is not taken for the decision boundary.
  line(vector, kind, name) {
    const { ends } = this.cut(vector);
    if (!ends.length) return;
    draw(this.layer, "path", { id: kind.split(" ").at(-1), d: `M${ends.join("L")}`, class: `line ${kind}` });
    if (name) this.nameLine(ends, name, `tag of_${kind.split(" ")[0]}`);
  }

  // Writes a name at the first place on its line where it covers no other name.
  nameLine([from, to], name, kind) {
    const label = draw(this.nameLayer, "text", { class: kind }, name);
    const halfWidth = label.getComputedTextLength() / 2 + 2;
    const { left, top, width, height } = FRAME;
    const places = NAME_PLACES.map(({ along, inward }) => {
      const [x, y] = between(between(from, to, along), [left + width / 2, top + height / 2], inward);
      return { x: clamp(x, left + halfWidth, left + width - halfWidth), y: clamp(y + 4, top + 12, top + height - 4), halfWidth };
    });
    const covers = (a, b) => Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < NAME_HEIGHT;
    const free = places.filter((one) => !this.written.some((other) => covers(one, other)));
    const place = free.find((one) => !this.markers.some((marker) => covers(one, marker))) ?? free[0] ?? places[0];
    this.written.push(place);
    label.setAttribute("x", place.x);
    label.setAttribute("y", place.y);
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

  // The sentence that says why a vector's boundary cannot be seen, or "" if it can.
  missing(vector) {
    if (!vector[0] && !vector[1]) return say("no_boundary");
    return this.cut(vector).ends.length ? "" : say("out_of_frame");
  }
}
