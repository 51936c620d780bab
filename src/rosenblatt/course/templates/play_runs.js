// The two learners of the playground. Each trains on the rows, and can then show any step, give its verdict on
// the run, and give the command that repeats the run. A row is { x: as text, place: as numbers, y: ±1 }.
const FIRST_EPOCHS = { perceptron: 200, network: 400 }, GOING_ON = 5; // each "Go on" multiplies the epochs by this
const MOST_SCORES = 5e6, MOST_NETWORK_STEPS = 5e5, MOST_NETWORK_EPOCHS = 1e4; // so that a run takes about a second at most
const LONGEST_SHOWN = 10, SHOWN_DIGITS = 6; // a number of more characters is rounded in a step's arithmetic

const tuple = (values) => `(${values.join(", ")})`;
const signed = (y) => (y > 0 ? "+1" : "-1");
const rounded = (value) => +value.toPrecision(4);

// Mulberry32, a small seeded generator: the same address always gives the same run.
function generator(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

function shuffledPositions(count, seed) {
  const lots = Array.from({ length: count }, generator(seed));
  return [...lots.keys()].sort((a, b) => lots[a] - lots[b]);
}

function orderOf({ order, seed }, count) {
  const added = [...Array(count).keys()];
  return { given: added, reversed: [...added].reverse(), shuffled: shuffledPositions(count, +seed) }[order];
}

function commandOf(state, order, flags) {
  const reordered = state.order === "given" ? [] : [`--order ${order.map((row) => row + 1)}`];
  return ["rosenblatt trace", ...flags, ...reordered, ...(given.lang === "en" ? [] : [`--lang ${given.lang}`])].join(" ");
}

class PerceptronRun {
  pace = 1;

  constructor(rows, state) {
    const unit = commonUnit(rows.flatMap(({ x }) => x)), count = rows.length || 1;
    const whole = (text) => (fractionOf(text).numerator * unit) / fractionOf(text).denominator;
    const first = Math.min(FIRST_EPOCHS.perceptron, Math.floor(given.limits.firstSteps / count));
    this.mostEpochs = Math.floor(Math.min(given.limits.steps, MOST_SCORES / count) / count);
    this.epochs = Math.min(first * GOING_ON ** state.longer, this.mostEpochs);
    this.exactRows = rows.map(({ x, y }) => ({ x: [...x.map(whole), unit], y }));
    this.margin = rows.length ? widestMargin(this.exactRows) : null;
    this.order = orderOf(state, rows.length);
    const start = [...state.start.split(",").map(BigInt), 0n], { order, epochs } = this;
    Object.assign(this, { rows, state, unit, fromZero: state.start === "0,0" });
    Object.assign(this, trainPerceptron(this.exactRows, { unit, rate: fractionOf(state.rate), rule: state.rule, start, order, epochs }));
  }

  // The sentences on how the run ended, and the ids of the buttons to offer next.
  verdict() {
    if (this.stop === "converged") return { text: say("play_converges", this.steps.at(-1).epoch), buttons: [] };
    if (this.stop === "cycle") return { text: say("play_cycle", this.period), buttons: ["add_layer"] };
    if (!this.margin) return { text: say("play_never"), buttons: ["add_layer"] };
    if (this.epochs < this.mostEpochs) return { text: say("play_longer", this.epochs), buttons: ["go_on"] };
    return { text: `${say("play_longer", this.epochs)} ${say("play_longest")}`, buttons: [] };
  }

  handOver() {
    const { rate, rule, start } = this.state, flags = ["points.csv"];
    if (rate !== "1") flags.push(`--eta ${rate}`);
    if (rule !== "margin") flags.push(`--update ${rule}`);
    if (!this.fromZero) flags.push(`--weights=${start}`);
    if (this.stop === "max_iter" || this.steps.at(-1).epoch > FIRST_EPOCHS.perceptron) flags.push(`--max-iter ${this.epochs}`);
    flags.push("--average");
    if (this.steps.at(-1).mistakes * this.rows.length * 2 <= given.limits.products) flags.push("--pocket"); // or trace would refuse
    const csv = pointsCsv(this.rows, this.state);
    return { file: "points.csv", csv, command: commandOf(this.state, this.order, flags), remarks: [] };
  }

  arithmetic(at) {
    let isRounded = false;
    const shown = (numerator, denominator) => {
      const text = exactly(numerator, denominator);
      if (text.length <= LONGEST_SHOWN) return text;
      isRounded = true;
      return String(+approximately(numerator, denominator).toPrecision(SHOWN_DIGITS));
    };
    const step = this.steps[at], held = (vector) => vector.map((value) => shown(value, this.scale));
    const [now1, now2, nowBias] = held(step.now);
    if (!at) return [say("play_begin", tuple([now1, now2]))];
    const [x1, x2] = this.exactRows[step.row].x.map((value) => shown(value, this.unit));
    const { y } = this.rows[step.row], term = (text) => (/[-/]/.test(text) ? `(${text})` : text);
    const [w1, w2, b] = held(this.steps[at - 1].now).map(term), score = (s) => shown(s, this.scale * this.unit);
    const test = this.state.rule === "margin"
      ? `y·s = ${score(BigInt(y) * step.score)} ${step.updated ? "≤" : ">"} 0`
      : `ŷ = ${signed(predict(step.score))} ${step.updated ? "≠" : "="} y`;
    return [
      say("play_step", step.epoch, step.row + 1, tuple([x1, x2]), signed(y)),
      `s = ${w1}·${term(x1)} + ${w2}·${term(x2)} + ${b} = ${score(step.score)}`,
      say(step.updated ? "so_update" : "so_keep", test),
      ...(step.updated ? [say("now", `w = ${tuple([now1, now2])}, b = ${nowBias}`)] : []),
      ...(isRounded ? [say("play_rounded")] : []),
    ];
  }

  showBound(mistakes) {
    const { margin, fromZero } = this;
    byId("used").hidden = !margin || !fromZero;
    if (!margin) {
      byId("bound").textContent = this.rows.length ? say("play_no_bound", mistakes) : "";
      return;
    }
    const longest = this.exactRows.map(({ x }) => dot(x, x)).reduce((a, b) => (b > a ? b : a));
    const bound = approximately(longest * dot(margin.v, margin.v), margin.divisor ** 2n);
    const radius = Math.sqrt(approximately(longest, this.unit ** 2n)), gamma = radius / Math.sqrt(bound);
    const shown = bound.toLocaleString("en", { maximumFractionDigits: 2 });
    byId("bound").textContent = say(fromZero ? "play_bound" : "play_bound_from_zero", mistakes, shown, rounded(radius), rounded(gamma));
    byId("used").value = mistakes / bound;
  }

  // Draws a boundary, and fills in its line of the table.
  showBoundary(plane, kind, vector, divisor) {
    const [w1, w2, b] = vector.map((value) => approximately(value, divisor));
    const cells = [tuple([w1, w2].map(rounded)), rounded(b), `${this.rightUnder(vector)}/${this.rows.length}`];
    byId(`${kind}_row`).querySelectorAll("td").forEach((cell, n) => (cell.textContent = cells[n]));
    plane.line([w1, w2, b], kind, kind === "mean" && say("average"));
  }

  // Draws a step. It returns the step's lines of arithmetic, and its row.
  show(plane, at) {
    const step = this.steps[at], now = step.now.map((value) => approximately(value, this.scale));
    plane.shade(now);
    this.showBoundary(plane, "pocket", step.pocket, this.scale);
    this.showBoundary(plane, "boundary", step.now, this.scale);
    this.showBoundary(plane, "mean", at ? step.total : step.now, this.scale * BigInt(at || 1));
    this.showBound(step.mistakes);
    return { lines: [...this.arithmetic(at), this.rows.length ? plane.missing(now) : ""].filter(Boolean), row: step.row };
  }
}

class NetworkRun {
  pace = 10;

  constructor(rows, state) {
    // Gradient descent needs features of a moderate size, so each is scaled to run from -1 to 1.
    const ranges = [0, 1].map((j) => rows.map(({ place }) => place[j])).map((all) => (all.length ? [Math.min(...all), Math.max(...all)] : [0, 0]));
    this.middle = ranges.map(([low, high]) => (low + high) / 2);
    this.reach = ranges.map(([low, high]) => (high - low) / 2 || 1);
    this.rows = rows.map(({ place, y }) => ({ x: this.scaled(place).map((value) => +value.toFixed(4)), t: y > 0 ? 1 : 0 }));
    this.mostEpochs = Math.min(MOST_NETWORK_EPOCHS, Math.floor(MOST_NETWORK_STEPS / (rows.length || 1)));
    this.epochs = Math.min(FIRST_EPOCHS.network * GOING_ON ** state.longer, this.mostEpochs);
    this.order = orderOf(state, rows.length);
    this.state = state;
    const start = randomNetwork(+state.hidden, generator(+state.seed)), { order, epochs } = this;
    this.steps = trainNetwork(this.rows, { start, rate: +state.network_rate, order, epochs });
  }

  scaled(place) {
    return place.map((value, j) => (value - this.middle[j]) / this.reach[j]);
  }

  verdict() {
    const count = this.rows.length, { right } = this.steps.at(-1);
    if (right === count) return { text: say("play_learned", count, this.steps.findLastIndex((step) => step.right < count) + 1), buttons: [] };
    const canGoOn = this.epochs < this.mostEpochs;
    const sentences = [
      say("play_not_learned", right, count, this.epochs),
      say(canGoOn ? "play_try_longer" : "play_longest"),
      say(this.state.hidden !== byId("hidden").lastElementChild.value ? "play_try_units" : "play_try_weights"),
      say("play_overlap"),
    ];
    return { text: sentences.join(" "), buttons: canGoOn ? ["go_on", "restart"] : ["restart"] };
  }

  handOver() {
    const { hidden, output } = this.steps[0], size = 4 * hidden.length + 1, count = this.rows.length || 1;
    const epochs = Math.min(this.steps.length - 1, Math.floor(Math.min(given.limits.steps, given.limits.products / size) / count));
    const flags = [
      "scaled.csv --algorithm backprop --activation tanh --loss log",
      `--layer="${hidden.map((unit) => unit.slice(0, 2)).join(";")}|${hidden.map((unit) => unit[2])}"`,
      `--layer="${output.slice(0, -1)}|${output.at(-1)}"`,
      `--eta ${this.state.network_rate} --epochs ${epochs}`,
    ];
    const remarks = [say("play_scaled"), ...(epochs < this.steps.length - 1 ? [say("play_cut_short", epochs)] : [])];
    const csv = csvOf([["x1", "x2", "t"], ...this.rows.map(({ x, t }) => [...x, t])]);
    return { file: "scaled.csv", csv, command: commandOf(this.state, this.order, flags), remarks };
  }

  show(plane, at) {
    const network = this.steps[at], table = byId("units").tBodies[0], short = (value) => +value.toPrecision(3);
    plane.bent((place) => outputSum(network, hiddenOutputs(network, this.scaled(place))));
    [...table.rows].forEach((line, j) => (line.hidden = j >= network.hidden.length));
    const unseen = [];
    network.hidden.forEach(([v1, v2, bias], j) => {
      // The unit's line in the picture's own features.
      const [w1, w2] = [v1 / this.reach[0], v2 / this.reach[1]], b = bias - w1 * this.middle[0] - w2 * this.middle[1];
      const cells = [tuple([v1, v2].map(short)), short(bias), short(network.output[j])];
      table.rows[j].querySelectorAll("td").forEach((cell, n) => (cell.textContent = cells[n]));
      plane.line([w1, w2, b], `unit unit${j + 1}`, `h${j + 1}`);
      if (plane.missing([w1, w2, b])) unseen.push(`h${j + 1}`);
    });
    byId("output_bias").textContent = short(network.output.at(-1));
    const scalings = this.middle.map((middle, j) => `(x${j + 1} ${middle < 0 ? "+" : "-"} ${+Math.abs(middle).toPrecision(10)})/${+this.reach[j].toPrecision(10)}`);
    byId("scaling").textContent = say("play_scaling", ...scalings);
    const title = at ? say("play_epoch", at) : say("play_random_start");
    const lines = [title, say("play_loss", rounded(network.loss)), say("play_score", network.right, this.rows.length)];
    if (unseen.length) lines.push(say("play_unseen_units", unseen.join(", ")));
    return { lines };
  }
}
