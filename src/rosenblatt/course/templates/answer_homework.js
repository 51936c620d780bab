// Homework: nothing is judged here. The answers go into one file, which `rosenblatt check` marks.
const judge = () => ({});

// A table may be longer than its run, so its steps count only up to the last that has an answer.
function hasEmptyBoxes(form) {
  const spare = all(".steps", form).flatMap((table) => {
    const groups = all("tbody", table);
    const last = groups.findLastIndex((group) => all(".box", group).some(textOf));
    return groups.slice(Math.max(last, 0) + 1);
  });
  const boxes = boxesIn(form).filter((box) => !spare.includes(box.closest(".group")));
  return !boxes.every(textOf) || (!boxes.length && all("textarea", form).some(({ value }) => !value.trim()));
}

const isUnfinished = new Map(all(".form").map((form) => [form, true]));

function refreshed(form) {
  isUnfinished.set(form, hasEmptyBoxes(form));
  const numbers = [...isUnfinished.values()].flatMap((lacksAnswers, n) => (lacksAnswers ? [n + 1] : []));
  byId("unanswered").textContent = numbers.length ? say("unanswered_problems", numbers.join(", ")) : say("all_answered");
}

function fileText() {
  const answers = {};
  for (const box of boxesIn(document).filter(textOf)) {
    const [kind, step, cell] = box.dataset.id.split("|");
    const steps = (answers[kind] ??= []);
    while (steps.length <= step) steps.push({});
    steps[step][cell] = textOf(box);
  }
  const texts = Object.fromEntries(all("textarea").map(({ name, value }) => [name, value]));
  const student = { name: typed.name.trim(), student_number: (typed.student_number ?? "").trim() };
  return JSON.stringify({ ...given.file, ...student, answers, texts });
}

function hasName() {
  if (typed.name?.trim()) return true;
  byId("handed").textContent = say("needs_name");
  byId("name").focus();
  return false;
}

byId("save").onclick = () => {
  if (!hasName()) return;
  const student = `${typed.name} ${typed.student_number ?? ""}`.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const download = ["sheet", String(given.file.sheet).padStart(2, "0"), ...student].join("-") + ".json";
  const href = URL.createObjectURL(new Blob([fileText()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download }).click();
  byId("handed").textContent = say("answers_saved", download);
};

// A browser inside a messenger may save no files.
byId("copy").onclick = async () => {
  if (!hasName()) return;
  try {
    await navigator.clipboard.writeText(fileText());
    byId("handed").textContent = say("answers_copied");
  } catch {
    byId("handed").textContent = say("not_copied");
  }
};
