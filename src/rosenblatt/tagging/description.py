"""A tagger's settings and its strongest features, for ``inspect``."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from rosenblatt.tagging.features import hashing, templates
from rosenblatt.tagging.model import Decoder, TaggerModel
from rosenblatt.tagging.perceptron.keys import AFTER_SENTENCE, BEFORE_SENTENCE
from rosenblatt.tagging.perceptron.nltk_model import NltkDecoder

_OUTSIDE_SENTENCE = {BEFORE_SENTENCE: "(start)", AFTER_SENTENCE: "(end)"}


class _FeatureNamer:
    """Turns a feature's key back into text, such as "suffix2[0] = ly".

    A key holds only hashes, so they are matched with the hashes of the words and cells that training saw.
    """

    def __init__(self, tagger: TaggerModel) -> None:
        self._tagger = tagger
        self._words = list(tagger.words)
        self._word_views = hashing.views_of(self._words)
        rows = templates.parse(tagger.templates).tolist()
        self._views_by_template = {row[templates.NUMBER_AT]: templates.views_in(row) for row in rows}
        extra_names = list(tagger.extra_names)
        self._extra_by_key = dict(zip(hashing.extra_keys(extra_names).tolist(), extra_names))
        self._lookups: dict[tuple[int, int], dict[int, str]] = {}  # by view and mask

    def name(self, key: int) -> str:
        """Return the text for a feature's key, with "?" for any part that matches nothing from training."""
        template_number = key >> templates.HASH_BITS
        if template_number not in self._views_by_template:
            return self._extra_by_key.get(key, "?")
        views = self._views_by_template[template_number]
        if not views:
            return "bias"
        bits = templates.HASH_BITS // len(views)
        mask = 2**bits - 1
        texts = []
        for position, (view, _) in enumerate(views):
            later_views = len(views) - 1 - position  # whose hashes lie in the lower bits
            view_hash = (key >> (bits * later_views)) & mask
            texts.append(self._view_text(view, view_hash, mask))
        template = self._tagger.templates[template_number - 1]
        return f"{template} = {' '.join(texts)}"

    def _view_text(self, view: int, view_hash: int, mask: int) -> str:
        """Return the readable value of one part of a feature, such as "ly" for a suffix, or "?" if unknown.

        ``view`` says which aspect of a token the part is. ``view_hash`` holds the bits of its hash under
        ``mask``.
        """
        if view_hash in _OUTSIDE_SENTENCE:
            return _OUTSIDE_SENTENCE[view_hash]
        if (view, mask) not in self._lookups:
            self._lookups[view, mask] = self._texts_by_hash(view, mask)
        text = self._lookups[view, mask].get(view_hash, "?")
        if view < templates.LEXICON:
            return hashing.view_text(view, text)
        return text or "(none)"

    def _texts_by_hash(self, view: int, mask: int) -> dict[int, str]:
        """Return a dict from a view's masked hash to a training word, lexicon mark or cell with that hash."""
        if view < templates.LEXICON:
            # In reverse, so that the earliest word wins among those with one hash.
            texts = self._words[::-1]
            hashes = self._word_views[::-1, view]
        elif view == templates.LEXICON and self._tagger.lexicon:
            texts = self._tagger.lexicon.marks
            hashes = hashing.hashes(texts)
        else:
            texts = list(self._tagger.cells)
            hashes = hashing.hashes(texts)
        return dict(zip((hashes & np.uint64(mask)).tolist(), texts))


def _strongest_features(tagger: TaggerModel, decoder: Decoder, top: int) -> dict[str, list[dict]]:
    """Return, for each tag, the ``top`` features with the largest positive weights, or all if it is 0."""
    name_of: Callable[[int], str]
    if isinstance(decoder, NltkDecoder):  # noqa: SIM108
        name_of = decoder.feature_names.__getitem__
    else:
        name_of = _FeatureNamer(tagger).name
    # These three have an item for each weight.
    keys = np.repeat(decoder.weights.keys, decoder.weights.counts)
    tags = decoder.weights.tags
    weights = decoder.weights.weights.astype(float)
    if tagger.vectors:  # the numbers of a vector have no names, and so would tell a reader nothing
        weights[keys <= tagger.vectors.encoder.width] = 0

    order = np.lexsort((-weights, tags))  # by tag, and within a tag from the largest weight down
    tag_starts = np.searchsorted(tags[order], np.arange(len(tagger.tag_names) + 1))
    strongest = {}
    for number, tag in enumerate(tagger.tag_names):
        ranked = order[tag_starts[number] : tag_starts[number + 1]]
        if top:
            ranked = ranked[:top]
        strongest[tag] = [
            {"feature": name_of(int(keys[n])), "weight": float(weights[n])} for n in ranked if weights[n] > 0
        ]
    return strongest


def describe(tagger: TaggerModel, top: int) -> dict[str, Any]:
    """Return what ``inspect --json`` prints for a tagger: ``top`` features for each tag, or all for 0."""
    decoder = tagger.ready_decoder()
    strongest = _strongest_features(tagger, decoder, top)
    labels = sorted(tagger.tag_names)
    return {
        "algorithm": "Tagger (from NLTK)" if isinstance(decoder, NltkDecoder) else "Tagger",
        "labels": labels,
        "features": len(decoder.weights.counts),
        "scheme": tagger.scheme,
        "templates": tagger.templates,
        "splitting": "learned" if tagger.splitter else "rules",
        "lexicon_entries": len(tagger.lexicon.entries) if tagger.lexicon else 0,
        "vectors": asdict(tagger.vectors.encoder) if tagger.vectors else None,
        "can_go_on": tagger.learner is not None,
        "weights": [{"label": tag, "weights": strongest[tag]} for tag in labels],
    }
