"""Turning a tagger into the tree of settings and arrays that a model file holds, and back."""

from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.formats import stored
from rosenblatt.formats.stored import STRINGS, pack_strings, require, take, unpack_strings
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora.reading import Columns
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.lexicon import Lexicon
from rosenblatt.tagging.features.word_vectors import WordVectors
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.perceptron.frozen import FrozenWeights
from rosenblatt.tagging.perceptron.learning import Learner
from rosenblatt.tagging.perceptron.nltk_model import NltkModel
from rosenblatt.tagging.perceptron.pool import Entries
from rosenblatt.tagging.splitting.learned import ALL_MOVES, ROLES, TEMPLATES, Splitter
from rosenblatt.vectors.record import EncoderRecord

Array = np.ndarray
_COMMON_FIELDS = {"settings", "names", "columns", "epochs", "counts", "tags", "weights"}
_TRAINED_FIELDS = {"templates", "scheme", "words", "extras", "keys", "moves", "state"}
_OPTIONAL_FIELDS = {"lexicon", "cells", "splitter", "vectors"}
_ARRAYS = dict.fromkeys(("keys", "counts", "tags", "weights", "moves"), Array)


def _narrowed(numbers: Array, tags: int) -> Array:
    return numbers.astype(np.uint8 if tags < 256 else np.uint16)


def _pack_entries(entries: Entries, tags: int) -> dict[str, Array]:
    counts = _narrowed(entries.counts, tags)
    numbers = _narrowed(entries.tags, tags)
    return {"counts": counts, "tags": numbers, "weights": entries.weights}


def pack(tagger: TaggerModel, compact: bool) -> dict:
    """Return the content of a tagger's file. A ``compact`` one has the averaged weights alone."""
    settings = tagger.settings
    tags = len(tagger.names)
    content: dict[str, Any] = {
        "settings": {
            "max_iter": int(settings.max_iter),
            "templates": None if settings.templates is None else list(settings.templates),
            "random_state": int(settings.random_state),
            "verbose": bool(settings.verbose),
        },
        "names": pack_strings(tagger.names),
        "columns": tagger.columns and stored.pack(tagger.columns),
        "epochs": tagger.epochs,
    }
    if (learner := tagger.learner) and not compact:
        learner.make_room(tags)
        entries = learner.entries()
        moves = learner.moves
        state = {"totals": entries.totals, "move_totals": learner.move_totals, "steps": learner.steps}
        state["fitted_sentences"] = tagger.fitted_sentences
    elif isinstance(decoder := tagger.ready(), FrozenWeights):
        entries = decoder.entries
        moves = decoder.moves
        state = None
    else:
        fixed = np.array(list(decoder.fixed.values()))
        content["nltk"] = {"features": pack_strings(decoder.features), "words": pack_strings(decoder.fixed)}
        content["nltk"]["tags"] = _narrowed(fixed, tags)
        return content | _pack_entries(decoder.entries, tags)
    content |= {"templates": tagger.templates, "scheme": tagger.scheme}
    content |= {"words": pack_strings(tagger.words), "extras": pack_strings(tagger.extras)}
    content |= {"keys": entries.keys, "moves": moves, "state": state, **_pack_entries(entries, tags)}
    if tagger.lexicon:
        phrases = tagger.lexicon.entries
        content["lexicon"] = {"phrases": pack_strings(phrases), "classes": pack_strings(phrases.values())}
    if tagger.cells:
        content["cells"] = pack_strings(tagger.cells)
    if vectors := tagger.vectors:
        content["vectors"] = {
            "encoder": stored.pack(vectors.encoder),
            "centre": vectors.centre,
            "scale": vectors.scale,
        }
    if splitter := tagger.splitter:
        content["splitter"] = {
            "templates": splitter.templates,
            "cuts": pack_strings(splitter.cuts),
            "keys": splitter.decoder.entries.keys,
            **_pack_entries(splitter.decoder.entries, len(ROLES)),
            "moves": splitter.decoder.moves,
        }
    return content


def _checked_weights(array: Array, shape: tuple[int, ...]) -> Array:
    require(array.dtype.kind == "f" and array.shape == shape, "an array of weights")
    require((np.abs(array) < np.float64(1e30)).all(), "an array of weights")
    return array


def _checked_tags(array: Array, length: int, below: int) -> Array:
    require(array.dtype.kind == "u" and array.shape == (length,), "an array of tags")
    require((array.astype(np.uint64) < below).all(), "an array of tags")
    return array


def _unpack_entries(saved: dict, keys: Array, tags: int) -> Entries:
    counts = _checked_tags(saved["counts"], len(keys), tags + 1)
    numbers = _checked_tags(saved["tags"], int(counts.sum()), tags)
    return Entries(keys, counts, numbers, _checked_weights(saved["weights"], numbers.shape))


def _unpack_weights(saved: dict, tags: int) -> tuple[Entries, Array]:
    """Return the weights of the features, and those of the moves from tag to tag."""
    keys = saved["keys"]
    require(keys.dtype == np.uint64 and keys.ndim == 1 and keys.all(), "the list of features")
    entries = _unpack_entries(saved, keys, tags)
    require((np.diff(np.sort(keys)) != 0).all() and entries.counts.all(), "the list of features")
    return entries, _checked_weights(saved["moves"], (tags + 1, tags + 1))


def _unpack_splitter(saved: dict) -> Splitter:
    fields = take(saved, {"templates": list, "cuts": STRINGS, **_ARRAYS}, "splitter")
    chosen = fields["templates"]
    require(templates.columns_in(chosen) == templates.columns_in(TEMPLATES), "splitter")
    require(not templates.use_lexicon(chosen) and all(" " in pair for pair in fields["cuts"]), "splitter")
    decoder = FrozenWeights(templates.parse(chosen), *_unpack_weights(fields, len(ROLES)), ALL_MOVES)
    return Splitter(chosen, fields["cuts"], decoder)


def _unpack_vectors(saved: dict) -> WordVectors:
    fields = take(saved, {"encoder": dict, "centre": Array, "scale": float}, "vectors")
    encoder = stored.unpack(EncoderRecord, fields["encoder"], "the encoder")
    centre = _checked_weights(fields["centre"], (encoder.width,)).astype(np.float32)
    require(np.abs(centre).max() <= 1 and 0 < fields["scale"] < 1e6, "vectors")
    return WordVectors(encoder, centre, fields["scale"])


def _unpack_nltk(saved: dict, names: list[str]) -> NltkModel:
    features = unpack_strings(saved["nltk"]["features"])
    words = unpack_strings(saved["nltk"]["words"])
    fixed = dict(zip(words, _checked_tags(saved["nltk"]["tags"], len(words), len(names)).tolist()))
    return NltkModel(names, features, _unpack_entries(saved, np.arange(len(features)), len(names)), fixed)


def unpack(saved: dict) -> TaggerModel:
    """Rebuild a tagger from a file's content. Everything is checked, since the kernels check no bounds."""
    fields = _COMMON_FIELDS | ({"nltk"} if "nltk" in saved else _TRAINED_FIELDS | _OPTIONAL_FIELDS)
    for name in (saved.keys() - fields) | (saved["settings"].keys() - set(TaggerSettings._fields)):
        raise stored.from_the_future("tagger", name)
    names = unpack_strings(saved["names"])
    require(0 < len(names) == len(set(names)) <= limits.TAGS, "the list of tags")
    tagger = TaggerModel(TaggerSettings(**saved["settings"]), names, epochs=int(saved["epochs"]))
    tagger.settings.check()
    if saved["columns"] is not None:
        tagger.columns = stored.unpack(Columns, saved["columns"], "the columns")
    if "nltk" in saved:
        tagger.decoder = _unpack_nltk(saved, names)
        return tagger
    require(saved["scheme"] in (None, *spans.SCHEMES), "the scheme")
    tagger.templates = saved["templates"]
    tagger.scheme = saved["scheme"]
    tagger.words, tagger.extras = (dict.fromkeys(unpack_strings(saved[name])) for name in ("words", "extras"))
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
    parsed = templates.parse(tagger.templates)
    (entries, moves) = _unpack_weights(saved, len(names))
    require(templates.use_lexicon(tagger.templates) == bool(tagger.lexicon), "lexicon")
    require(bool(tagger.feature_columns) == bool(tagger.cells), "feature columns")
    if (state := saved["state"]) is None:
        tagger.decoder = FrozenWeights(parsed, entries, moves, tagger.allowed_moves())
    else:
        for count in (state["steps"], state["fitted_sentences"]):
            require(type(count) is int and 0 <= count < 2**62, "the number of steps")
        tagger.fitted_sentences = state["fitted_sentences"]
        entries.totals = _checked_weights(state["totals"], entries.tags.shape).astype(float)
        move_totals = _checked_weights(state["move_totals"], moves.shape).astype(float)
        tagger.learner = Learner(entries, moves, move_totals, state["steps"])
    return tagger
