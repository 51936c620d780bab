"""A tagger's settings and its strongest features, for ``inspect``."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from rosenblatt.tagging.features import templates
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.perceptron.nltk_model import NltkModel

_EDGES = {templates.BEFORE: "(start)", templates.AFTER: "(end)"}


def _namer(tagger: TaggerModel) -> Callable[[int], str]:
    """Return a function that names a feature's key, by matching its hashes with the training words'."""
    words = list(tagger.words)
    parsed = {row[0]: row for row in templates.parse(tagger.templates).tolist()}
    views = templates.views_of(words)
    extras = dict(zip(templates.extra_keys(list(tagger.extras)).tolist(), tagger.extras))

    @cache
    def texts_by_hash(view: int, mask: int) -> dict[int, str]:
        if view < templates.LEXICON:
            return dict(zip((views[::-1, view] & np.uint64(mask)).tolist(), words[::-1]))
        texts = tagger.lexicon.marks if tagger.lexicon and view == templates.LEXICON else list(tagger.cells)
        return dict(zip((templates.hashes(texts) & np.uint64(mask)).tolist(), texts))

    def name(key: int) -> str:
        if key >> 56 not in parsed:
            return extras.get(key, "?")
        number, count, *views_and_offsets = parsed[key >> 56]
        bits = 56 // max(count, 1)
        texts = []
        for n, view in enumerate(views_and_offsets[: 2 * count : 2]):
            value = key >> bits * (count - 1 - n) & (mask := 2**bits - 1)
            text = texts_by_hash(view, mask).get(value, "?")
            text = templates.view_text(view, text) if view < templates.LEXICON else text or "(none)"
            texts.append(_EDGES.get(value, text))
        return f"{tagger.templates[number - 1]} = {' '.join(texts)}" if count else "bias"

    return name


def describe(tagger: TaggerModel, top: int) -> dict[str, Any]:
    """Return what ``inspect --json`` prints, with ``top`` features for each tag, or all if it is 0."""
    decoder = tagger.ready()
    entries = decoder.entries
    name_of = decoder.features.__getitem__ if isinstance(decoder, NltkModel) else _namer(tagger)
    keys = np.repeat(entries.keys, entries.counts)
    weights = entries.weights.astype(float)
    if tagger.vectors:  # the numbers of a vector have no names, and so would tell a reader nothing
        weights[keys <= tagger.vectors.encoder.width] = 0
    order = np.lexsort((-weights, entries.tags))
    cuts = np.searchsorted(entries.tags[order], np.arange(len(tagger.names) + 1))
    strongest = {}
    for k, tag in enumerate(tagger.names):
        chosen = [e for e in order[cuts[k] : cuts[k + 1]][: top or None] if weights[e] > 0]
        strongest[tag] = [{"feature": name_of(int(keys[e])), "weight": float(weights[e])} for e in chosen]
    return {
        "algorithm": "Tagger (from NLTK)" if isinstance(decoder, NltkModel) else "Tagger",
        "labels": sorted(tagger.names),
        "features": len(entries.counts),
        "scheme": tagger.scheme,
        "templates": tagger.templates,
        "splitting": "learned" if tagger.splitter else "rules",
        "lexicon_entries": len(tagger.lexicon.entries) if tagger.lexicon else 0,
        "vectors": tagger.vectors and asdict(tagger.vectors.encoder),
        "can_go_on": tagger.learner is not None,
        "weights": [{"label": tag, "weights": strongest[tag]} for tag in sorted(tagger.names)],
    }
