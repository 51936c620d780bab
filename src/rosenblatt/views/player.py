"""The page that steps and plays through a trace."""

from rosenblatt import limits
from rosenblatt.lessons.rule import running_mean
from rosenblatt.messages import Message
from rosenblatt.views import pages
from rosenblatt.views.traces import TraceView


def page(view: TraceView, average: bool, pocket: bool) -> str:
    done, setup, say = view.done, view.setup, view.say
    limits.check(len(done.steps), limits.PAGE_STEPS, Message("many_page_steps"))
    if not done.steps:
        return pages.render(view.document(), say("trace_title"), say.lang)
    conventions, table, *rest = view.document(False, average, pocket)
    start = [*setup.weights, setup.bias]
    steps = [(None, start, start, [say("start", view.show(setup.weights), view.show(setup.bias))])]
    for n, (step, mean) in enumerate(zip(done.steps, running_mean(done.steps))):
        steps.append((step.row, [*step.weights, step.bias], mean, view.explanation(n)[:5]))  # type: ignore[arg-type]
    run = {
        "points": [list(map(float, x)) for x in setup.X],
        "signs": setup.y,
        "names": setup.names or [f"x{j}" for j in range(1, len(start))],
        "updates": done.updates,
        "steps": [
            {"row": row, "now": list(map(float, now)), "mean": list(map(float, mean)), "text": text}
            for row, now, mean, text in steps
        ],
        "words": {name: say(name) for name in ("play", "pause", "weights_now", "updates_chart")},
    }
    labels = {sign: str(label) for label, sign in setup.signs.items()}
    extra = {"conventions": [conventions], "table": [table], "run": run, "say": say, "labels": labels}
    return pages.render(rest, say("trace_title"), say.lang, "player.html", **extra)
