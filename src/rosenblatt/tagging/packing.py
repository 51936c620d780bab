"""Turning a tagger into the tree of settings and arrays that a model file holds, and back.

A file calls the transitions between tags "moves", and the layout of the training corpus "columns".
"""

from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.formats import stored
from rosenblatt.formats.stored import STRINGS, pack_strings, require, take, unpack_strings
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora.options import CorpusLayout
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.lexicon import Lexicon
from rosenblatt.tagging.features.word_vectors import WordVectors
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.perceptron.frozen import FrozenDecoder
from rosenblatt.tagging.perceptron.learning import SequenceLearner
from rosenblatt.tagging.perceptron.nltk_model import NltkDecoder
from rosenblatt.tagging.perceptron.pool import FeatureWeights
from rosenblatt.tagging.settings import TaggerSettings
from rosenblatt.tagging.splitting.learned import ALL_TRANSITIONS, ROLE_COUNT, TEMPLATES, LearnedSplitter
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray

_COMMON_FIELDS = {"settings", "names", "columns", "epochs", "counts", "tags", "weights"}
_NLTK_FIELDS = _COMMON_FIELDS | {"nltk"}
_TRAINED_FIELDS = _COMMON_FIELDS | {"templates", "scheme", "words", "extras", "keys", "moves", "state"}
_OPTIONAL_FIELDS = {"lexicon", "cells", "splitter", "vectors"}  # of a tagger that is not from NLTK

# Bounds that no sound file reaches, and that keep the kernels' sums finite.
_LARGEST_WEIGHT = np.float64(1e30)
_LARGEST_SCALE = 1e6
_MOST_STEPS = 2**62


def _narrowed(numbers: Array, tag_count: int) -> Array:
    """Return tag numbers or counts, none above ``tag_count``, as uint8 or uint16 to keep the file small."""
    dtype = np.uint8 if tag_count < 256 else np.uint16
    return numbers.astype(dtype)


def _pack_weights(weights: FeatureWeights, tag_count: int) -> dict[str, Array]:
    """Return the three arrays in which a file holds the features' weights, apart from the features' keys."""
    return {
        "counts": _narrowed(weights.counts, tag_count),
        "tags": _narrowed(weights.tags, tag_count),
        "weights": weights.weights,
    }


def _pack_settings(settings: TaggerSettings) -> dict[str, Any]:
    """Return a tagger's parameters as JSON values. The lexicon and the vectors have fields of their own."""
    return {
        "max_iter": int(settings.max_iter),
        "templates": None if settings.templates is None else list(settings.templates),
        "random_state": int(settings.random_state),
        "verbose": bool(settings.verbose),
    }


def _pack_nltk(decoder: NltkDecoder) -> dict[str, Any]:
    """Return the fields of a model file that hold a tagger which was imported from NLTK."""
    tag_count = len(decoder.tag_names)
    fixed_tags = np.array(list(decoder.fixed_tags.values()))
    nltk = {
        "features": pack_strings(decoder.feature_names),
        "words": pack_strings(decoder.fixed_tags),
        "tags": _narrowed(fixed_tags, tag_count),
    }
    return {"nltk": nltk, **_pack_weights(decoder.weights, tag_count)}


def _pack_optional_parts(tagger: TaggerModel) -> dict[str, Any]:
    """Return a model file's fields for the tagger's lexicon, feature cells, vectors and splitter, if any."""
    content: dict[str, Any] = {}
    if tagger.lexicon:
        entries = tagger.lexicon.entries
        content["lexicon"] = {"phrases": pack_strings(entries), "classes": pack_strings(entries.values())}
    if tagger.cells:
        content["cells"] = pack_strings(tagger.cells)
    if tagger.vectors:
        content["vectors"] = {
            "encoder": stored.pack(tagger.vectors.encoder),
            "centre": tagger.vectors.centre,
            "scale": tagger.vectors.scale,
        }
    if tagger.splitter:
        decoder = tagger.splitter.decoder
        content["splitter"] = {
            "templates": tagger.splitter.templates,
            "cuts": pack_strings(tagger.splitter.cut_words),
            "keys": decoder.weights.keys,
            **_pack_weights(decoder.weights, ROLE_COUNT),
            "moves": decoder.transitions,
        }
    return content


def pack(tagger: TaggerModel, compact: bool) -> dict:
    """Return the content of a tagger's model file.

    A ``compact`` file has only the averaged weights, so the tagger in it cannot be trained further.
    """
    tag_count = len(tagger.tag_names)
    common = {
        "settings": _pack_settings(tagger.settings),
        "names": pack_strings(tagger.tag_names),
        "columns": stored.pack(tagger.layout) if tagger.layout else None,
        "epochs": tagger.epochs,
    }
    learner = tagger.learner
    if learner and not compact:
        learner.grow(tag_count)
        weights = learner.latest_weights()
        transitions = learner.transitions
        state = {
            "totals": weights.totals,
            "move_totals": learner.transition_totals,
            "steps": learner.steps,
            "fitted_sentences": tagger.fitted_sentences,
        }
    else:
        decoder = tagger.ready_decoder()
        if isinstance(decoder, NltkDecoder):
            return {**common, **_pack_nltk(decoder)}
        weights = decoder.weights
        transitions = decoder.transitions
        state = None
    return {
        **common,
        "templates": tagger.templates,
        "scheme": tagger.scheme,
        "words": pack_strings(tagger.words),
        "extras": pack_strings(tagger.extra_names),
        "keys": weights.keys,
        "moves": transitions,
        "state": state,
        **_pack_weights(weights, tag_count),
        **_pack_optional_parts(tagger),
    }


def _checked_floats(array: Array, shape: tuple[int, ...]) -> Array:
    """Return an array from a model file, after checking that it has this shape and holds finite floats."""
    require(array.dtype.kind == "f" and array.shape == shape, "an array of weights")
    require((np.abs(array) < _LARGEST_WEIGHT).all(), "an array of weights")
    return array


def _checked_integers(array: Array, length: int, below: int) -> Array:
    """Return an array from a model file, after checking that it holds ``length`` integers in [0, below)."""
    require(array.dtype.kind == "u" and array.shape == (length,), "an array of tags")
    require((array.astype(np.uint64) < below).all(), "an array of tags")
    return array


def _unpack_weights(saved: dict, keys: Array, tag_count: int) -> FeatureWeights:
    """Check and return the weights that a model file holds for the features with the given ``keys``."""
    counts = _checked_integers(saved["counts"], len(keys), below=tag_count + 1)
    tags = _checked_integers(saved["tags"], int(counts.sum()), below=tag_count)
    return FeatureWeights(keys, counts, tags, _checked_floats(saved["weights"], tags.shape))


def _unpack_perceptron(saved: dict, tag_count: int) -> tuple[FeatureWeights, Array]:
    """Check and return the features' weights and the transition matrix that a model file holds."""
    keys = saved["keys"]
    require(keys.dtype == np.uint64 and keys.ndim == 1 and keys.all(), "the list of features")
    weights = _unpack_weights(saved, keys, tag_count)
    keys_are_distinct = (np.diff(np.sort(keys)) != 0).all()
    require(keys_are_distinct and weights.counts.all(), "the list of features")
    transitions = _checked_floats(saved["moves"], (tag_count + 1, tag_count + 1))
    return weights, transitions


def _unpack_splitter(saved: dict) -> LearnedSplitter:
    """Check and rebuild the learned splitter of raw text from its part of a model file."""
    array_types = dict.fromkeys(("keys", "counts", "tags", "weights", "moves"), Array)
    fields = take(saved, {"templates": list, "cuts": STRINGS, **array_types}, "splitter")
    saved_templates = fields["templates"]
    require(templates.columns_in(saved_templates) == templates.columns_in(TEMPLATES), "splitter")
    require(not templates.use_lexicon(saved_templates), "splitter")
    require(all(" " in word for word in fields["cuts"]), "splitter")
    template_table = templates.parse(saved_templates)
    weights, transitions = _unpack_perceptron(fields, ROLE_COUNT)
    decoder = FrozenDecoder(template_table, weights, transitions, ALL_TRANSITIONS)
    return LearnedSplitter(saved_templates, fields["cuts"], decoder)


def _unpack_vectors(saved: dict) -> WordVectors:
    """Check and rebuild the record of a tagger's encoder, with the centre and scale of its vectors."""
    fields = take(saved, {"encoder": dict, "centre": Array, "scale": float}, "vectors")
    encoder = stored.unpack(EncoderRecord, fields["encoder"], "the encoder")
    centre = _checked_floats(fields["centre"], (encoder.width,)).astype(np.float32)
    require(np.abs(centre).max() <= 1, "vectors")  # it is a mean of vectors of length 1
    require(0 < fields["scale"] < _LARGEST_SCALE, "vectors")
    return WordVectors(encoder, centre, fields["scale"])


def _unpack_nltk(saved: dict, tag_names: list[str]) -> NltkDecoder:
    """Check and rebuild the decoder of a tagger that was imported from NLTK."""
    feature_names = unpack_strings(saved["nltk"]["features"])
    fixed_words = unpack_strings(saved["nltk"]["words"])
    fixed_tags = _checked_integers(saved["nltk"]["tags"], len(fixed_words), below=len(tag_names))
    weights = _unpack_weights(saved, np.arange(len(feature_names)), len(tag_names))
    return NltkDecoder(tag_names, feature_names, weights, dict(zip(fixed_words, fixed_tags.tolist())))


def _restore_optional_parts(tagger: TaggerModel, saved: dict) -> None:
    """Give the tagger the lexicon, feature cells, vectors and splitter that its model file holds, if any."""
    if "lexicon" in saved:
        lexicon = take(saved["lexicon"], {"phrases": STRINGS, "classes": STRINGS}, "lexicon")
        tagger.lexicon = Lexicon(dict(zip(lexicon["phrases"], lexicon["classes"], strict=True)))
        tagger.settings = tagger.settings._replace(lexicon=tagger.lexicon.entries)
    if "cells" in saved:
        tagger.cells = dict.fromkeys(unpack_strings(saved["cells"]))
    if "vectors" in saved:
        tagger.vectors = _unpack_vectors(saved["vectors"])
        tagger.settings = tagger.settings._replace(vectors=tagger.vectors.encoder.name)
    if "splitter" in saved:
        tagger.splitter = _unpack_splitter(saved["splitter"])


def _restore_weights(tagger: TaggerModel, saved: dict) -> None:
    """Give the tagger a learner from its model file or, if the file is compact, only a decoder."""
    template_table = templates.parse(tagger.templates)
    weights, transitions = _unpack_perceptron(saved, len(tagger.tag_names))
    require(templates.use_lexicon(tagger.templates) == bool(tagger.lexicon), "lexicon")
    require(bool(tagger.feature_columns) == bool(tagger.cells), "feature columns")
    state = saved["state"]
    if state is None:
        tagger.decoder = FrozenDecoder(template_table, weights, transitions, tagger.allowed_transitions())
        return
    for count in (state["steps"], state["fitted_sentences"]):
        require(type(count) is int and 0 <= count < _MOST_STEPS, "the number of steps")
    tagger.fitted_sentences = state["fitted_sentences"]
    weights.totals = _checked_floats(state["totals"], weights.tags.shape).astype(float)
    transition_totals = _checked_floats(state["move_totals"], transitions.shape).astype(float)
    tagger.learner = SequenceLearner(weights, transitions, transition_totals, state["steps"])


def _refuse_unknown_fields(saved: dict) -> None:
    """Refuse a tagger's file that has a field or a setting which only a later release can have written."""
    known_fields = _NLTK_FIELDS if "nltk" in saved else _TRAINED_FIELDS | _OPTIONAL_FIELDS
    unknown_fields = saved.keys() - known_fields
    unknown_settings = saved["settings"].keys() - set(TaggerSettings._fields)
    unknown = unknown_fields | unknown_settings
    if unknown:
        raise stored.from_the_future("tagger", min(unknown))


def unpack(saved: dict) -> TaggerModel:
    """Rebuild a tagger from a file's content. Everything is checked, since the kernels check no bounds."""
    _refuse_unknown_fields(saved)
    tag_names = unpack_strings(saved["names"])
    require(1 <= len(tag_names) <= limits.TAGS, "the list of tags")
    require(len(set(tag_names)) == len(tag_names), "the list of tags")
    tagger = TaggerModel(TaggerSettings(**saved["settings"]), tag_names, epochs=int(saved["epochs"]))
    tagger.settings.check()
    if saved["columns"] is not None:
        tagger.layout = stored.unpack(CorpusLayout, saved["columns"], "the columns")
    if "nltk" in saved:
        tagger.decoder = _unpack_nltk(saved, tag_names)
        return tagger

    require(saved["scheme"] in (None, *spans.SCHEMES), "the scheme")
    tagger.templates = saved["templates"]
    tagger.scheme = saved["scheme"]
    tagger.words = dict.fromkeys(unpack_strings(saved["words"]))
    tagger.extra_names = dict.fromkeys(unpack_strings(saved["extras"]))
    _restore_optional_parts(tagger, saved)
    _restore_weights(tagger, saved)
    return tagger
