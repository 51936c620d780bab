// Practice: Python has listed each box's right values and the values of its slips, so this only compares numbers.
const isWithin = (number, [low, high]) => low <= number && number <= high;

// Any separating line is right, so its boxes are judged together, once all have a number.
function judgeLine(box, rows) {
  const line = all(".box", box.closest(".group")).map((one) => numberOf(textOf(one)));
  if (line.some(Number.isNaN)) return undefined;
  const product = (row) => row.reduce((sum, value, j) => sum + value * line[j], 0);
  const NOISE = 1e-12; // of floats, by which a score of exactly 0 could pass for more
  return rows.every((row) => product(row) > NOISE) ? "right" : "wrong";
}

function judge(box, followsWrong) {
  const { right, slips, reminder, positive } = given.key[box.dataset.id];
  if (positive) return { verdict: judgeLine(box, positive), hint: given.hints[reminder] };
  const number = numberOf(textOf(box));
  if (right.some((range) => isWithin(number, range))) return { verdict: "right" };
  if (followsWrong) return { verdict: "wrong", hint: say("earlier_wrong") };
  const slip = slips.find((range) => isWithin(number, range));
  return { verdict: "wrong", hint: given.hints[slip ? slip[2] : reminder] };
}

function refreshed(form) {
  const boxes = boxesIn(form);
  const rightCount = boxes.filter((box) => box.matches(".right")).length;
  const isSolved = rightCount > 0 && rightCount === boxes.length;
  const text = isSolved ? say("all_solved") : rightCount ? say("right_so_far", rightCount, boxes.length) : "";
  const progress = form.querySelector(".progress");
  if (progress.textContent !== text) progress.textContent = text;
  progress.classList.toggle("right", isSolved);
}

// Each run's page is kept in this one, so that a sheet stays a single file.
for (const link of all(".run")) {
  const page = given.runs[link.closest(".form").dataset.kind];
  link.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
}
