"""A tagger's settings and strongest features by name, for ``inspect``."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rosenblatt.tagging import templates
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.nltk_model import NltkModel


def _namer(tagger: TaggerModel) -> Callable[[int], str]:
    """A key holds part of each view's hash, which is matched against those of the training words."""
    words, parsed = list(tagger.words), {row[0]: row for row in templates.parse(tagger.templates).tolist()}
    views = templates.views_of(words)
    extras = dict(zip(templates.extra_keys(list(tagger.extras)).tolist(), tagger.extras))

    @cache
    def words_by_hash(view: int, mask: int) -> dict[int, str]:
        if view < templates.LEXICON:
            return dict(zip((views[::-1, view] & np.uint64(mask)).tolist(), words[::-1]))
        texts = tagger.lexicon.marks if tagger.lexicon and view == templates.LEXICON else list(tagger.cells)
        return dict(zip((templates.hashes(texts) & np.uint64(mask)).tolist(), texts))

    def name(key: int) -> str:
        if key >> 56 not in parsed:
            return extras.get(key, "?")
        number, count, *rest = parsed[key >> 56]
        bits, texts = 56 // max(count, 1), []
        for n, view in enumerate(rest[: 2 * count : 2]):
            value = key >> bits * (count - 1 - n) & (mask := 2**bits - 1)
            edge = {templates.BEFORE: "(start)", templates.AFTER: "(end)"}.get(value)
            text = words_by_hash(view, mask).get(value, "?")
            texts.append(
                edge or (templates.view_text(view, text) if view < templates.LEXICON else text or "(none)")
            )
        return f"{tagger.templates[number - 1]} = {' '.join(texts)}" if count else "bias"

    return name


def describe(tagger: TaggerModel, top: int) -> dict[str, Any]:
    decoder = tagger.ready()
    imported = isinstance(decoder, NltkModel)
    entries = decoder if imported else decoder.entries
    owners, namer = (
        np.repeat(np.arange(len(entries.counts)), entries.counts),
        None if imported else _namer(tagger),
    )
    order = np.lexsort((-entries.weights.astype(float), entries.tags))
    cuts, strongest = np.searchsorted(entries.tags[order], np.arange(len(tagger.names) + 1)), {}
    for k, tag in enumerate(tagger.names):
        chosen = [e for e in order[cuts[k] : cuts[k + 1]][: top or None] if entries.weights[e] > 0]
        strongest[tag] = [
            {
                "feature": namer(int(entries.keys[owners[e]])) if namer else decoder.features[owners[e]],
                "weight": float(entries.weights[e]),
            }
            for e in chosen
        ]
    return {
        "algorithm": "Tagger (from NLTK)" if imported else "Tagger",
        "labels": sorted(tagger.names),
        "features": len(entries.counts),
        "scheme": tagger.scheme,
        "templates": tagger.templates,
        "splitting": "learned" if tagger.splitter else "rules",
        "lexicon_entries": len(tagger.lexicon.entries) if tagger.lexicon else 0,
        "can_go_on": tagger.learner is not None,
        "weights": [{"label": tag, "weights": strongest[tag]} for tag in sorted(tagger.names)],
    }
