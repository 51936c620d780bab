// A project's models side by side, in the step Report: their scores, their differences, and the way back.

import { button, el, problemBox } from "./parts.js";
import { call, number, percent, say } from "./server.js";

const SHOWN_MEASURES = ["accuracy", "auc", "mae", "f1_micro"];

function figure(measure, value) {
  if (measure === "mae") return number(value);
  return measure === "auc" ? value.toFixed(3) : percent(value, 1);
}

function scoreLine(scores) {
  const known = SHOWN_MEASURES.filter((measure) => measure in scores);
  if (!known.length) return say("score_in_report");
  const figures = known.map((measure) => `${say(`measure_${measure}`)} ${figure(measure, scores[measure])}`);
  return say("scored_on", { scores: figures.join(", "), rows: scores.rows });
}

function comparisonLine({ earlier, verdict, rows, measure, old, new: now }) {
  const values = measure && { rows, measure: say(`measure_${measure}`), old: figure(measure, old), new: figure(measure, now) };
  return el("p.versus", say(`versus_${verdict}`, { earlier }), " ", values && el("span.hint", say("versus_figures", values)));
}

export function modelHistory(project, view) {
  if (project.history.length < 2) return null;
  const box = problemBox();
  const hasLeak = project.history.some(({ may_leak }) => may_leak);
  function line({ number, scores, changes, comparisons, is_best, may_leak }) {
    const isInUse = number === project.model.number;
    const use = button("button", `use-${number}`, say("use_model"), box, async () => {
      await view.show(await call("PUT", `projects/${project.id}/model/${number}`));
      document.getElementById(`model-${number}`)?.focus({ preventScroll: true });
    });
    use.ariaLabel = say("use_model_named", { number });
    const title = el("strong", say("model_number", { number }));
    return el(
      isInUse ? "li.chosen" : "li",
      { id: `model-${number}`, tabIndex: -1 },
      el("div.top", el("div", title, is_best && el("span.badge.best", say(hasLeak ? "best_of_sound" : "best"))), isInUse ? el("span.badge", say("in_use")) : use),
      changes.length && el("p.hint", changes.join(", ")),
      el("p", scoreLine(scores)),
      may_leak && el("p.remark", say("may_leak")),
      comparisons.map(comparisonLine),
    );
  }
  const hasAuc = project.history.some(({ scores }) => "auc" in scores);
  return el(
    "section.history",
    el("h2", say("history_title")),
    el("ul", project.history.map(line).reverse()),
    box,
    el("p.hint", hasAuc && say("auc_hint"), " ", say("history_hint")),
  );
}
