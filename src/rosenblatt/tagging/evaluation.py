"""Scoring predicted tags against true ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rosenblatt.engine.counts import class_scores, shares
from rosenblatt.tagging import spans

Tags = Sequence[Sequence[Any]]
_CONFUSIONS = 10


def _error(span: spans.Span, found: list[spans.Span]) -> str:
    touching = [own for own in found if own.start < span.end and span.start < own.end]
    if any((own.start, own.end) == (span.start, span.end) for own in touching):
        return "wrong_type"
    if any(own.kind == span.kind for own in touching):
        return "wrong_boundary"
    return "wrong_type_and_boundary" if touching else "missed"


def _errors(gold: Tags, predicted: Tags, scheme: str | None) -> dict[str, int]:
    """Each true entity that was not found counts once, as does each found one that touches no true one."""
    counts = dict.fromkeys(
        ("wrong_boundary", "wrong_type", "wrong_type_and_boundary", "missed", "spurious"), 0
    )
    for sides in zip(gold, predicted):
        true, found = (set(spans.spans(tags, scheme)) for tags in sides)
        unmatched, surplus = list(true - found), list(found - true)
        for span in unmatched:
            counts[_error(span, surplus)] += 1
        counts["spurious"] += sum(_error(span, unmatched) == "missed" for span in surplus)
    return counts


def _entities(gold: Tags, predicted: Tags, scheme: str | None) -> dict[str, Any]:
    true, found = (
        {(n, *span) for n, tags in enumerate(side) for span in spans.spans(tags, scheme)}
        for side in (gold, predicted)
    )
    counts = [Counter(span[-1] for span in side) for side in (true & found, found, true)]
    kinds = sorted(counts[1].keys() | counts[2].keys())
    overall = shares(*(count.total() for count in counts))
    return {
        **overall,
        "f1": overall["f1"] or 0.0,
        "scoring": f"strict {scheme}" if scheme else "conlleval",
        "entities": dict(zip(("right", "predicted", "gold"), (count.total() for count in counts))),
        "errors": _errors(gold, predicted, scheme),
        "types": [
            {"label": kind, "entities": counts[2][kind], **shares(*(c[kind] for c in counts))}
            for kind in kinds
        ],
    }


def evaluate(
    sentences: Tags, gold: Tags, predicted: Tags, knows: Callable[[str], bool] | None, strict: bool = False
) -> dict[str, Any]:
    """``f1`` is None unless the tags are entities'."""
    if any(None in tags for tags in gold):  # a token without a true tag is not judged
        predicted = [[true and own for true, own in zip(*both)] for both in zip(gold, predicted)]
    pairs = Counter(pair for both in zip(gold, predicted) for pair in zip(*both) if pair[0] is not None)
    if not pairs:
        raise ValueError("There are no tokens to score.")
    names = sorted({tag for pair in pairs for tag in pair})
    number = {name: n for n, name in enumerate(names)}
    unseen = (
        [
            a == b
            for all3 in zip(sentences, gold, predicted)
            for word, a, b in zip(*all3)
            if a is not None and not knows(word)
        ]
        if knows
        else []
    )
    per_tag = class_scores(
        Counter({(number[a], number[b]): n for (a, b), n in pairs.items()}), names, "tokens"
    )
    wrong = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    true_names = {true for true, _ in pairs}
    scheme = spans.scheme_of(names if spans.are_entity_tags(names) else true_names, gold)
    if strict and not scheme:
        raise ValueError("--strict is for entity tags, such as B-PER and I-PER.")
    return {
        "sentences": len(gold),
        "tokens": pairs.total(),
        "accuracy": 1 - wrong.total() / pairs.total(),
        "unseen_tokens": len(unseen) if knows else None,
        "unseen_accuracy": sum(unseen) / len(unseen) if unseen else None,
        **(_entities(gold, predicted, scheme if strict else None) if scheme else {"f1": None}),
        "tags": per_tag,
        "confusions": [
            {"true": a, "predicted": b, "tokens": n} for (a, b), n in wrong.most_common(_CONFUSIONS)
        ],
    }
