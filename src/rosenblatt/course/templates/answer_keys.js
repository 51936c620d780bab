// Moving from box to box, and the page's own keypad. A phone's keypad for numbers has no minus sign or slash.
const keypad = byId("keypad");
const TOUCH = matchMedia("(pointer: coarse), (max-width: 480px)");

function chooseKeypad() {
  document.documentElement.classList.toggle("touch", TOUCH.matches);
  for (const input of all(".number input")) {
    Object.assign(input, { inputMode: TOUCH.matches ? "none" : "text", autocomplete: "off", spellcheck: false });
  }
}

// If they do not all fit, the box matters most, and then its hint.
function bringIntoView(box) {
  const group = box.closest(".group");
  for (const node of [group, group.querySelector(".hint"), box]) node.scrollIntoView({ block: "nearest" });
}

// Goes to the problem's next box. It stays once on an answer that has just turned out wrong, to show the hint.
function goOn(box) {
  const wasUnfinished = box === unfinished;
  unfinished = null;
  refresh(box.closest(".form"));
  if (wasUnfinished && box.matches(".wrong")) {
    box.lastElementChild.select();
    return bringIntoView(box);
  }
  const boxes = boxesIn(box.closest(".form"));
  const next = boxes[boxes.indexOf(box) + 1];
  if (!next) return document.activeElement.blur();
  const table = tables.find(({ node }) => node.contains(next));
  table?.go(table.groups.indexOf(next.closest(".group")));
  const input = next.querySelector(":checked") ?? next.querySelector("input");
  input.focus({ preventScroll: true });
  input.select();
  bringIntoView(next);
}

function edit(input, key) {
  const { value, selectionStart: from, selectionEnd: to } = input;
  if (key === "sign" && value && to - from === value.length) input.setRangeText("-", from, to, "end");
  else if (key === "sign" && value.startsWith("-")) input.setRangeText("", 0, 1);
  else if (key === "sign") input.setRangeText("-", 0, 0, to ? "preserve" : "end");
  else if (key === "erase") input.setRangeText("", from === to ? Math.max(0, from - 1) : from, to, "end");
  else if (value.length < input.maxLength) input.setRangeText(key, from, to, "end");
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function press(key) {
  const input = document.activeElement;
  const box = input.closest(".box");
  if (key === "hide") input.blur();
  else if (box && key === "next") goOn(box);
  else if (box?.matches(".number")) edit(input, key);
}

function listenToKeys() {
  // The keys never take the focus, so the box keeps its caret.
  keypad.addEventListener("mousedown", (event) => event.preventDefault());
  keypad.addEventListener("click", ({ target }) => target.dataset.key && press(target.dataset.key));
  document.addEventListener("focusin", ({ target }) => {
    keypad.hidden = !TOUCH.matches || !target.closest(".box");
  });
  document.addEventListener("focusout", ({ relatedTarget }) => {
    if (!relatedTarget?.closest(".box")) keypad.hidden = true;
  });
  // Only after the tap, since a page that moved under the finger would lose it.
  document.addEventListener("click", ({ target }) => {
    if (!keypad.hidden && target.matches(".number input")) bringIntoView(target.closest(".box"));
  });
  document.addEventListener("change", ({ target }) => {
    if (target.type === "radio") bringIntoView(target.closest(".box"));
  });
  document.addEventListener("keydown", (event) => {
    const box = event.target.closest(".box");
    if (!box || event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    goOn(box);
  });
}
