// The perceptron of course/rules/perceptron.py, in whole numbers of any size, so that nothing is rounded.
// A row is { x: (x1, x2, 1) times the unit, y: ±1 }. A vector is (w1, w2, b) times the run's `scale`.
const dot = (a, b) => a.reduce((sum, value, j) => sum + value * b[j], 0n);
const plus = (a, factor, b) => a.map((value, j) => value + factor * b[j]);
const predict = (score) => (score >= 0n ? 1 : -1);

// Trains until the perceptron converges, provably cycles, or has run `epochs`. Step 0 holds the starting weights.
function trainPerceptron(rows, { unit, rate, rule, start, order, epochs }) {
  const scale = unit * rate.denominator;
  const rightUnder = (vector) => rows.filter(({ x, y }) => predict(dot(vector, x)) === y).length;
  let now = start.map((value) => value * scale), total = [0n, 0n, 0n], mistakes = 0;
  let pocket = now, record = rightUnder(now);
  const steps = [{ now, total, pocket, mistakes }], seen = new Map([[String(now), 0]]);
  const run = { steps, scale, rightUnder };
  for (let epoch = 1; epoch <= epochs; epoch++) {
    const mistakesBefore = mistakes;
    for (const row of order) {
      const { x, y } = rows[row], score = dot(now, x);
      const updated = rule === "margin" ? BigInt(y) * score <= 0n : predict(score) !== y;
      if (updated) {
        now = plus(now, rate.numerator * BigInt(rule === "margin" ? y : y - predict(score)), x);
        mistakes += 1;
        const right = rightUnder(now);
        if (right > record) [pocket, record] = [now, right];
      }
      total = plus(total, 1n, now);
      steps.push({ epoch, row, score, updated, now, total, pocket, mistakes });
    }
    if (mistakes === mistakesBefore) return { ...run, stop: "converged" };
    if (seen.has(String(now))) return { ...run, stop: "cycle", period: epoch - seen.get(String(now)) };
    seen.set(String(now), epoch);
  }
  return { ...run, stop: "max_iter" };
}

function determinant([top, ...rest]) {
  if (!top) return 1n;
  const minor = (j) => determinant(rest.map((row) => row.filter((_, k) => k !== j)));
  return top.reduce((sum, value, j) => sum + (j % 2 ? -value : value) * minor(j), 0n);
}

// The shortest v with z·v = 1 for each z of `support`, as v / divisor, or null if v needs a negative share of a z.
function restingOn(support) {
  const gram = support.map((a) => support.map((b) => dot(a, b))), divisor = determinant(gram);
  const shares = support.map((_, j) => determinant(gram.map((row) => row.map((value, k) => (k === j ? 1n : value))))); // Cramer's rule
  if (!divisor || shares.some((share) => share < 0n)) return null;
  return { support, divisor, v: support.reduce((sum, z, j) => plus(sum, shares[j], z), [0n, 0n, 0n]) };
}

// With z = y·(x, 1), the widest margin is 1/‖v‖ for the shortest v with every z·v ≥ 1. That v rests on at most
// three rows. Taking in the row that falls shortest lengthens v, so this ends. It gives null if no line separates.
function widestMargin(rows) {
  const all = rows.map(({ x, y }) => x.map((value) => BigInt(y) * value));
  let best = restingOn([all[0]]);
  while (best) {
    const worst = all.reduce((a, b) => (dot(b, best.v) < dot(a, best.v) ? b : a));
    if (dot(worst, best.v) >= best.divisor) return best;
    const held = [worst, ...best.support];
    const subsets = best.support.reduce((sets, z) => sets.flatMap((set) => [set, [...set, z]]), [[worst]]);
    best = subsets.map(restingOn).find((one) => one && held.every((z) => dot(z, one.v) >= one.divisor));
  }
  return null;
}
