"""Scoring predicted tags against true ones. The results are the dicts that ``--json`` prints."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from rosenblatt.engine.counts import class_scores, shares
from rosenblatt.messages import Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.spans import Span, TagLists

_CONFUSIONS = 10
_ERRORS = ("wrong_boundary", "wrong_type", "wrong_type_and_boundary", "missed", "spurious")


def overlap_scores(true: set, found: set) -> dict[str, float | None]:
    """Return precision, recall and F1, and the three counts that they come from."""
    counts = {"right": len(true & found), "predicted": len(found), "gold": len(true)}
    return {**shares(*counts.values()), **counts}


def _kind_of_error(span: Span, others: set[Span]) -> str:
    touching = [other for other in others if other.start < span.end and span.start < other.end]
    if any((other.start, other.end) == (span.start, span.end) for other in touching):
        return "wrong_type"
    if any(other.kind == span.kind for other in touching):
        return "wrong_boundary"
    return "wrong_type_and_boundary" if touching else "missed"


def _entity_scores(gold: TagLists, predicted: TagLists, strict_scheme: str | None) -> dict[str, Any]:
    """An error is a true entity that was not found, or a found one that touches no true one."""
    errors = dict.fromkeys(_ERRORS, 0)
    right_kinds = Counter[str]()
    found_kinds = Counter[str]()
    true_kinds = Counter[str]()
    for true_tags, found_tags in zip(gold, predicted):
        true = set(spans.spans(true_tags, strict_scheme))
        found = set(spans.spans(found_tags, strict_scheme))
        for counter, entities in ((right_kinds, true & found), (found_kinds, found), (true_kinds, true)):
            counter.update(span.kind for span in entities)
        unmatched = true - found
        surplus = found - true
        for span in unmatched:
            errors[_kind_of_error(span, surplus)] += 1
        errors["spurious"] += sum(_kind_of_error(span, unmatched) == "missed" for span in surplus)
    totals = {"right": right_kinds.total(), "predicted": found_kinds.total(), "gold": true_kinds.total()}
    overall = shares(*totals.values())
    return {
        **overall,
        "f1": overall["f1"] or 0.0,
        "scoring": f"strict {strict_scheme}" if strict_scheme else "conlleval",
        "entities": totals,
        "errors": errors,
        "types": [
            {"label": k, "entities": true_kinds[k], **shares(right_kinds[k], found_kinds[k], true_kinds[k])}
            for k in sorted(found_kinds | true_kinds)
        ],
    }


def evaluate(
    sentences: Sequence[Sequence[str]],
    gold: TagLists,
    predicted: TagLists,
    knows: Callable[[str], bool] | None,
    strict: bool = False,
) -> dict[str, Any]:
    """Score each token that has a true tag. ``knows`` tells whether a word was seen in training."""
    predicted = [[true and found for true, found in zip(*both)] for both in zip(gold, predicted)]
    every = zip(chain(*sentences), chain(*gold), chain(*predicted))
    judged = [(word, true, found or "") for word, true, found in every if true is not None]
    if not judged:
        raise Refusal("nothing_to_score")
    pairs = Counter((true, found) for _, true, found in judged)
    wrong = Counter({(true, found): count for (true, found), count in pairs.items() if true != found})
    unseen = [true == found for word, true, found in judged if knows and not knows(word)]
    names = sorted({tag for pair in pairs for tag in pair})
    number = {name: n for n, name in enumerate(names)}
    numbered = Counter({(number[true], number[found]): count for (true, found), count in pairs.items()})
    scheme = spans.scheme_of(names if spans.are_entity_tags(names) else {true for true, _ in pairs}, gold)
    if strict and not scheme:
        raise Refusal("strict_needs_entities")
    return {
        "sentences": len(gold),
        "tokens": len(judged),
        "accuracy": 1 - wrong.total() / len(judged),
        "unseen_tokens": len(unseen) if knows else None,
        "unseen_accuracy": sum(unseen) / len(unseen) if unseen else None,
        **(_entity_scores(gold, predicted, scheme if strict else None) if scheme else {"f1": None}),
        "tags": class_scores(numbered, names, "tokens"),
        "confusions": [
            {"true": a, "predicted": b, "tokens": n} for (a, b), n in wrong.most_common(_CONFUSIONS)
        ],
    }
