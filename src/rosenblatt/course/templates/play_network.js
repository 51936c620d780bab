// The backpropagation of course/rules/backprop.py, for one hidden layer of tanh units, a sigmoid output and the log loss.
// A network is { hidden: a (w1, w2, b) for each unit, output: a weight for each unit, and then the bias }.
const LEARNED_LOSS = 0.03; // training stops once every point is right and the mean loss is below this

const hiddenOutputs = ({ hidden }, [x1, x2]) => hidden.map(([w1, w2, b]) => Math.tanh(w1 * x1 + w2 * x2 + b));
const outputSum = ({ output }, h) => h.reduce((sum, value, j) => sum + output[j] * value, output.at(-1));

// One step on a row, in place. Every δ is worked out with the weights from before the step.
function backpropagate(network, { x, t }, rate) {
  const { hidden, output } = network, h = hiddenOutputs(network, x);
  const delta = 1 / (1 + Math.exp(-outputSum(network, h))) - t;
  hidden.forEach((unit, j) => {
    const hiddenDelta = delta * output[j] * (1 - h[j] * h[j]);
    unit[0] -= rate * hiddenDelta * x[0];
    unit[1] -= rate * hiddenDelta * x[1];
    unit[2] -= rate * hiddenDelta;
    output[j] -= rate * delta * h[j];
  });
  output[hidden.length] -= rate * delta;
}

// A copy of the network, with its mean loss and its count of rows right.
function assessed({ hidden, output }, rows) {
  const network = { hidden: hidden.map((unit) => [...unit]), output: [...output] };
  let loss = 0, right = 0;
  for (const { x, t } of rows) {
    const s = outputSum(network, hiddenOutputs(network, x));
    loss += Math.max(s, 0) - t * s + Math.log1p(Math.exp(-Math.abs(s)));
    right += s >= 0 === (t === 1);
  }
  return { ...network, loss: loss / (rows.length || 1), right };
}

// The lines start in nearly parallel pairs, one to each side of the middle. From wholly random directions, two
// units get stuck on XOR about one time in three.
function randomNetwork(units, random) {
  const turn = 2 * Math.PI * random(), short = (value) => +value.toFixed(2);
  const hidden = Array.from({ length: units }, (_, j) => {
    const angle = turn + (Math.PI * Math.floor(j / 2)) / Math.ceil(units / 2) + random() / 2;
    return [Math.cos(angle), Math.sin(angle), (j % 2 ? 1 : -1) * (0.2 + 0.3 * random())].map(short);
  });
  return { hidden, output: [...hidden.map(() => short(random() - 0.5)), 0] };
}

// Returns the network at the start and after each epoch. A row is { x: (x1, x2), t: 0 or 1 }.
function trainNetwork(rows, { start, rate, order, epochs }) {
  const steps = [assessed(start, rows)], network = assessed(start, rows);
  const hasLearned = ({ right, loss }) => right === rows.length && loss < LEARNED_LOSS;
  while (steps.length <= epochs && !hasLearned(steps.at(-1))) {
    for (const row of order) backpropagate(network, rows[row], rate);
    steps.push({ ...assessed(network, rows), updated: true });
  }
  return steps;
}
