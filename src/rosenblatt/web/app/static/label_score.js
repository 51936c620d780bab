// The panel beside the row to label: how good the model has become.

import { el } from "./parts.js";
import { percent, say } from "./server.js";

const ROUGH_POINTS = 4; // a score that may be off by more is said to be rough
const [CHART_WIDTH, CHART_HEIGHT] = [300, 90];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Draw the score as labels were added, on a scale from 0 to 100%. */
function scoreChart(scores) {
  const [first, last] = [scores[0].given, scores.at(-1).given];
  const point = (given, share) => `${(CHART_WIDTH * (given - first)) / (last - first)},${CHART_HEIGHT * (1 - share)}`;
  const line = (name) => svg("polyline", { class: name, points: scores.map((score) => point(score.given, score[name])).join(" ") });
  const caption = say("score_chart", { first, last });
  const chart = svg("svg", { viewBox: `0 0 ${CHART_WIDTH} ${CHART_HEIGHT}`, role: "img", "aria-label": caption }, line("baseline"), line("accuracy"));
  return [chart, el("p.hint", caption)];
}

export function scorePanel({ scores, takes_several, given, unlabelled, is_learning, problem }) {
  const score = scores.at(-1);
  // Agresti and Coull's 95% interval, which stays honest when all of a few rows are right.
  const share = score && (score.accuracy * score.rows + 2) / (score.rows + 4);
  const points = score && Math.round(200 * Math.sqrt((share * (1 - share)) / (score.rows + 4)));
  return [
    el("h2", say(takes_several ? "score_title_several" : "score_title")),
    score
      ? [
          el("p.figure", el("strong", { id: "score" }, percent(score.accuracy))),
          el("p.hint", say("score_text", { rows: score.rows, baseline: percent(score.baseline) }), " ", points > ROUGH_POINTS && say("score_rough", { points })),
          scores.length > 1 && scoreChart(scores),
        ]
      : el("p.hint", say("no_score")),
    problem && el("p.hint", problem),
    el("p", { id: "label-counts" }, say("label_counts", { given, left: unlabelled })),
    el("p.hint.learning", is_learning && say("learning")),
  ];
}
