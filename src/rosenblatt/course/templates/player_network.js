// Plays a network's run, which Python has worked out. Each step has stages: forward, loss, backward, gradient, batch and update.
const { columns } = given, svg = byId("network");
const RADIUS = 15, ROW_HEIGHT = 108, SIDE = 48;
const MOST_LABELLED_EDGES = 9; // of a layer. More numbers than this would cover each other
const WIDTH = Math.max(400, 2 * SIDE + 140 * (columns.length - 1));
const HEIGHT = ROW_HEIGHT * Math.max(2, ...columns.map((names) => names.length)) + 16;
svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);

const frames = [
  { step: given.steps[0], done: [] },
  ...given.steps.flatMap((step) => step.stages.map((_, n) => ({ step, done: step.stages.slice(0, n + 1) }))),
];

function centre(column, unit) {
  const across = SIDE + (column * (WIDTH - 2 * SIDE)) / (columns.length - 1);
  return [across, ((unit + 0.5) * (HEIGHT - 16)) / columns[column].length];
}

const tag = ([x, y], text, kind = "") => draw(svg, "text", { x, y, class: `tag ${kind}` }, text);

// The line stops short of its label, where it would look like a minus sign.
function labelEdge(place, text, kind) {
  const label = tag(place, text, kind), { x, y, width, height } = label.getBBox();
  label.before(draw(svg, "rect", { x: x - 2, y, width: width + 4, height, rx: 3, class: "label" }));
}

// The lines into a layer. `flow` is forward or backward while something travels along them.
function drawEdges(layer, flow) {
  columns[layer + 1].forEach((_, unit) => columns[layer].forEach((_, source) => {
    const ends = [centre(layer, source), centre(layer + 1, unit)], [from, to] = flow === "backward" ? ends.reverse() : ends;
    draw(svg, "path", { d: `M${from}L${to}`, class: `edge ${flow}` });
    if (!flow) return;
    const [across, down] = [to[0] - from[0], to[1] - from[1]], tip = between(to, from, RADIUS / Math.hypot(across, down));
    const transform = `translate(${tip}) rotate(${(Math.atan2(down, across) * 180) / Math.PI})`;
    draw(svg, "path", { d: "M-9 -4L0 0L-9 4", class: `edge ${flow}`, transform });
  }));
}

// The numbers on a layer's lines and under its units: weights and biases, or their gradients.
function labelLayer(layer, [weights, biases], kind) {
  const few = weights.length * weights[0].length <= MOST_LABELLED_EDGES;
  weights.forEach((row, unit) => {
    const to = centre(layer + 1, unit);
    row.forEach((text, source) => {
      const [x, y] = between(centre(layer, source), to, weights.length > 1 && row.length > 1 ? 0.37 : 0.5);
      if (few) labelEdge([x, y + 4], text, kind);
    });
    if (unit in biases) tag([to[0], to[1] + RADIUS + 13], `${kind === "delta" ? "∂L/∂b" : "b"}: ${biases[unit]}`, kind);
  });
  return few;
}

function show(at) {
  const { step, done } = frames[at], now = done.at(-1);
  const reached = (kind, layer) => done.some((stage) => stage.kind === kind && stage.layer === layer);
  const isNow = (kind, layer) => now?.kind === kind && now.layer === layer;
  const layers = columns.slice(1).map((_, layer) => layer), updated = now?.kind === "update";
  svg.replaceChildren();
  for (const layer of layers) drawEdges(layer, isNow("forward", layer) ? "forward" : isNow("backward", layer - 1) ? "backward" : "");
  const labelled = layers.map((layer) => {
    if (isNow("gradient", layer)) return labelLayer(layer, step.gradients[layer], "delta");
    if (now?.kind === "batch") return labelLayer(layer, step.batch[layer], "delta");
    return updated ? labelLayer(layer, step.after[layer], "new") : labelLayer(layer, step.before[layer], "");
  });
  columns.forEach((names, column) => names.forEach((name, unit) => {
    const [x, y] = centre(column, unit), layer = column - 1;
    const flow = isNow("forward", layer) ? "forward" : isNow("backward", layer) ? "backward" : "";
    draw(svg, "circle", { cx: x, cy: y, r: RADIUS, class: `node ${flow}` });
    draw(svg, "text", { x, y: y + 4 }, name);
    if (!column || reached("forward", layer)) tag([x, y - RADIUS - 5], step.values[column][unit], "value");
    if (reached("backward", layer)) tag([x, y + RADIUS + 27], `δ: ${step.deltas[layer][unit]}`, "delta");
    if (column === layers.length && unit in step.targets) tag([x, y - RADIUS - 19], `t: ${step.targets[unit]}`);
  }));
  const onEdges = updated ? "edges_new" : ["gradient", "batch"].includes(now?.kind) ? "edges_gradients" : "edges_weights";
  byId("edges").textContent = labelled.includes(true) ? say(onEdges) : "";
  byId("row").textContent = step.line;
  byId("title").textContent = now?.title ?? "";
  writeLines(byId("said"), now?.lines ?? [say("network_start")]);
}

const controls = new Controls(frames.map(({ done }) => ({ updated: done.at(-1)?.kind === "update" })), show);
controls.pace = 0.5;
controls.begin(stepInAddress() ?? 0);
