"""Scoring predicted tags against true ones. The results are the dicts that ``--json`` prints."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from rosenblatt.engine.counts import class_scores, shares
from rosenblatt.messages import Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.spans import Span, TagLists

_LISTED_CONFUSIONS = 10
_ENTITY_ERRORS = ("wrong_boundary", "wrong_type", "wrong_type_and_boundary", "missed", "spurious")


def _overlapping(span: Span, others: set[Span]) -> list[Span]:
    return [other for other in others if other.start < span.end and span.start < other.end]


def _kind_of_error(true_entity: Span, wrong_predictions: set[Span]) -> str:
    """Name the error for a true entity that was not predicted exactly, such as "wrong_type" or "missed"."""
    overlapping = _overlapping(true_entity, wrong_predictions)
    if not overlapping:
        return "missed"
    if any(other.start == true_entity.start and other.end == true_entity.end for other in overlapping):
        return "wrong_type"
    if any(other.kind == true_entity.kind for other in overlapping):
        return "wrong_boundary"
    return "wrong_type_and_boundary"


def _entity_scores(
    true_tags: TagLists, predicted_tags: TagLists, strict_scheme: str | None
) -> dict[str, Any]:
    """Return the entities' precision, recall and F1, overall and by kind, with a count of each kind of error.

    An error is a true entity that was not predicted exactly, or a predicted one that overlaps no such entity.
    With a ``strict_scheme``, only entities that are well formed in that scheme count.
    """
    errors = dict.fromkeys(_ENTITY_ERRORS, 0)
    # These count the entities by kind.
    true_counts = Counter[str]()
    predicted_counts = Counter[str]()
    right_counts = Counter[str]()
    for true_sentence, predicted_sentence in zip(true_tags, predicted_tags):
        true = set(spans.entities_in(true_sentence, strict_scheme))
        predicted = set(spans.entities_in(predicted_sentence, strict_scheme))
        true_counts.update(span.kind for span in true)
        predicted_counts.update(span.kind for span in predicted)
        right_counts.update(span.kind for span in true & predicted)

        not_predicted = true - predicted
        wrong_predictions = predicted - true
        for span in not_predicted:
            errors[_kind_of_error(span, wrong_predictions)] += 1
        for span in wrong_predictions:
            if not _overlapping(span, not_predicted):
                errors["spurious"] += 1

    by_kind = []
    for kind in sorted(predicted_counts | true_counts):
        kind_scores = shares(right_counts[kind], predicted_counts[kind], true_counts[kind])
        by_kind.append({"label": kind, "entities": true_counts[kind], **kind_scores})
    totals = {
        "right": right_counts.total(),
        "predicted": predicted_counts.total(),
        "gold": true_counts.total(),
    }
    overall = shares(totals["right"], totals["predicted"], totals["gold"])
    return {
        **overall,
        "f1": overall["f1"] or 0.0,
        "scoring": f"strict {strict_scheme}" if strict_scheme else "conlleval",
        "entities": totals,
        "errors": errors,
        "types": by_kind,
    }


def _unseen_scores(
    tokens: list[tuple[str, str, str]], was_seen: Callable[[str], bool] | None
) -> dict[str, float | None]:
    """Return the count and the accuracy of the tokens whose words training never saw.

    Each token is (word, true tag, predicted tag). Both results are None without the test ``was_seen``.
    """
    if was_seen is None:
        return {"unseen_tokens": None, "unseen_accuracy": None}
    are_right = [true == predicted for word, true, predicted in tokens if not was_seen(word)]
    accuracy = sum(are_right) / len(are_right) if are_right else None
    return {"unseen_tokens": len(are_right), "unseen_accuracy": accuracy}


def _tag_scores(pair_counts: Counter, tag_names: list[str]) -> list[dict[str, Any]]:
    """Return each tag's precision, recall and F1. ``pair_counts`` counts (true tag, predicted tag) pairs."""
    number_of = {name: number for number, name in enumerate(tag_names)}
    numbered_counts = Counter[tuple[int, int]]()
    for (true, predicted), count in pair_counts.items():
        numbered_counts[number_of[true], number_of[predicted]] = count
    return class_scores(numbered_counts, tag_names, "tokens")


def _only_where_known(predicted_tags: TagLists, true_tags: TagLists) -> TagLists:
    """Return the predicted tags, blanked at each token that has no true tag, so no entity counts there."""
    return [
        [predicted if true else true for true, predicted in zip(true_sentence, predicted_sentence)]
        for true_sentence, predicted_sentence in zip(true_tags, predicted_tags)
    ]


def evaluate(
    sentences: Sequence[Sequence[str]],
    true_tags: TagLists,
    predicted_tags: TagLists,
    was_seen: Callable[[str], bool] | None = None,
    strict: bool = False,
) -> dict[str, Any]:
    """Return the accuracy, the scores of each tag, the commonest confusions and any entity scores.

    Only tokens that have a true tag count. ``was_seen`` tells whether a word occurred in training, for the
    accuracy on unseen words. ``strict`` counts only well-formed entities. "f1" is None if the tags mark none.
    """
    predicted_tags = _only_where_known(predicted_tags, true_tags)
    all_tokens = zip(chain(*sentences), chain(*true_tags), chain(*predicted_tags))
    tokens = [(word, true, predicted or "") for word, true, predicted in all_tokens if true is not None]
    if not tokens:
        raise Refusal("nothing_to_score")
    pair_counts = Counter((true, predicted) for _, true, predicted in tokens)
    confusions = Counter({pair: count for pair, count in pair_counts.items() if pair[0] != pair[1]})
    tag_names = sorted({tag for pair in pair_counts for tag in pair})

    if spans.are_entity_tags(tag_names):
        scheme = spans.scheme_of(tag_names, true_tags)
    else:  # a stray predicted tag must not hide that the true tags mark entities
        scheme = spans.scheme_of({true for true, _ in pair_counts}, true_tags)
    if strict and not scheme:
        raise Refusal("strict_needs_entities")
    entity_scores: dict[str, Any] = {"f1": None}
    if scheme:
        strict_scheme = scheme if strict else None
        entity_scores = _entity_scores(true_tags, predicted_tags, strict_scheme)

    return {
        "sentences": len(true_tags),
        "tokens": len(tokens),
        "accuracy": 1 - confusions.total() / len(tokens),
        **_unseen_scores(tokens, was_seen),
        **entity_scores,
        "tags": _tag_scores(pair_counts, tag_names),
        "confusions": [
            {"true": true, "predicted": predicted, "tokens": count}
            for (true, predicted), count in confusions.most_common(_LISTED_CONFUSIONS)
        ],
    }
