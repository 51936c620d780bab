"""A tagger as the tree of settings and arrays that a model file holds, and back."""

from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.stored import from_the_future, pack_strings, require, unpack_strings
from rosenblatt.tagging import spans, templates
from rosenblatt.tagging.frozen import Frozen
from rosenblatt.tagging.learning import Learner
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.nltk_model import NltkModel
from rosenblatt.tagging.pool import Entries

_FIELDS = {"settings", "names", "columns", "epochs", "counts", "tags", "weights"}
_OWN_FIELDS = {"templates", "scheme", "words", "extras", "keys", "moves", "state"}


def pack(tagger: TaggerModel, compact: bool) -> dict:
    learner, small = None if compact else tagger.learner, np.uint8 if len(tagger.names) < 256 else np.uint16
    if learner:
        learner.make_room(len(tagger.names))
    content: dict[str, Any] = {
        "settings": {
            "max_iter": int(tagger.settings.max_iter),
            "templates": None if tagger.settings.templates is None else list(tagger.settings.templates),
            "random_state": int(tagger.settings.random_state),
            "verbose": bool(tagger.settings.verbose),
        },
        "names": pack_strings(tagger.names),
        "columns": tagger.columns,
        "epochs": tagger.epochs,
    }
    source: Any = learner or tagger.ready()
    if isinstance(source, NltkModel):
        entries: Any = source
        fixed = {"words": pack_strings(source.fixed), "tags": np.array(list(source.fixed.values()), small)}
        content["nltk"] = {"features": pack_strings(source.features), **fixed}
    else:
        entries = learner.entries() if learner else source.entries
        content |= {
            "templates": tagger.templates,
            "scheme": tagger.scheme,
            "words": pack_strings(tagger.words),
            "extras": pack_strings(tagger.extras),
            "keys": entries.keys,
            "moves": source.moves,
            "state": learner
            and {"totals": entries.totals, "move_totals": learner.move_totals, "steps": learner.steps},
        }
    return content | {
        "counts": entries.counts.astype(small),
        "tags": entries.tags.astype(small),
        "weights": entries.weights,
    }


def _floats(array: np.ndarray, shape: tuple) -> np.ndarray:
    require(
        array.dtype.kind == "f" and array.shape == shape and (np.abs(array) < np.float64(1e30)).all(),
        "an array of weights",
    )
    return array


def _tag_numbers(array: np.ndarray, length: int, below: int) -> np.ndarray:
    require(
        array.dtype.kind == "u" and array.shape == (length,) and (array.astype(np.uint64) < below).all(),
        "an array of tags",
    )
    return array


def unpack(saved: dict) -> TaggerModel:
    fields = _FIELDS | ({"nltk"} if "nltk" in saved else _OWN_FIELDS)
    for name in (saved.keys() - fields) | (saved["settings"].keys() - set(TaggerSettings._fields)):
        raise from_the_future("tagger", name)
    tagger = TaggerModel(TaggerSettings(**saved["settings"]))
    tagger.settings.check()
    tagger.names = names = unpack_strings(saved["names"])
    tagger.columns, tagger.epochs = columns, _ = saved["columns"], int(saved["epochs"])
    require(0 < len(names) == len(set(names)) <= limits.TAGS, "the list of tags")
    require(
        columns is None
        or all(type(columns[k]) is int and columns[k] >= 0 for k in ("token", "tag", "width"))
        and type(columns["conllu"]) is bool,
        "the columns",
    )
    features: Any = unpack_strings(saved["nltk"]["features"]) if "nltk" in saved else saved["keys"]
    counts = _tag_numbers(saved["counts"], len(features), len(names) + 1)
    tags = _tag_numbers(saved["tags"], int(counts.sum()), len(names))
    weights = _floats(saved["weights"], tags.shape)
    if "nltk" in saved:
        words = unpack_strings(saved["nltk"]["words"])
        fixed = dict(zip(words, _tag_numbers(saved["nltk"]["tags"], len(words), len(names)).tolist()))
        tagger.decoder = NltkModel(names, features, counts, tags, weights, fixed)
        return tagger
    require(features.dtype == np.uint64 and features.ndim == 1 and features.all(), "the list of features")
    require((np.diff(np.sort(features)) != 0).all() and counts.all(), "the list of features")
    require(saved["scheme"] in (None, *spans.SCHEMES), "the scheme")
    parsed, moves = templates.parse(saved["templates"]), _floats(saved["moves"], (len(names) + 1,) * 2)
    tagger.templates, tagger.scheme = saved["templates"], saved["scheme"]
    tagger.words, tagger.extras = (dict.fromkeys(unpack_strings(saved[name])) for name in ("words", "extras"))
    entries, state = Entries(features, counts, tags, weights, np.zeros(len(tags))), saved["state"]
    if state is None:
        tagger.decoder = Frozen(parsed, entries, moves, tagger.allowed())
    else:
        require(type(state["steps"]) is int and 0 <= state["steps"] < 2**62, "the number of steps")
        entries.totals = _floats(state["totals"], tags.shape).astype(float)
        tagger.learner = Learner(
            entries, moves, _floats(state["move_totals"], moves.shape).astype(float), state["steps"]
        )
    return tagger
