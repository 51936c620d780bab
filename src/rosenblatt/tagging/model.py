"""A tagger's model: what it has learned, how it goes on, and how it tags."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine.locks import Lock
from rosenblatt.engine.shuffle import permutation
from rosenblatt.formats.readers import lexicon as lexicon_file
from rosenblatt.messages import Message, Progress, Refusal
from rosenblatt.tagging import evaluation, learning, spans, templates
from rosenblatt.tagging.batches import Batch, Features, OneSentence, Sentences, as_lists, check_aligned
from rosenblatt.tagging.frozen import Frozen
from rosenblatt.tagging.learning import UNKNOWN, Corpus, Learner
from rosenblatt.tagging.lexicon import Lexicon
from rosenblatt.tagging.nltk_model import NltkModel
from rosenblatt.tagging.splitter import Splitter

Array = np.ndarray
_BATCH = 4_000  # sentences
_FEATURES_A_TOKEN = 100  # freezing so many takes about as long as a token takes without
_TOKENS_A_CALL = 50  # and a call, as so many tokens


class TaggerSettings(NamedTuple):
    max_iter: int = 15
    templates: Sequence[str] | None = None
    random_state: int = 0
    verbose: bool = False
    lexicon: Any = None  # a path or a dict

    def check(self) -> None:
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("random_state", self.random_state, 0)


class _Best(NamedTuple):
    merit: float
    epoch: int
    mean: Any


def _nfc(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _lexicon_of(given: Any) -> Lexicon | None:
    if given is None:
        return None
    return Lexicon(lexicon_file.read(given) if isinstance(given, str | os.PathLike) else given)


@dataclass(eq=False)
class TaggerModel:
    settings: TaggerSettings
    names: list[str] = field(default_factory=list)  # the tags, in the order in which they came
    scheme: str | None = None
    templates: list[str] = field(default_factory=list)
    words: dict[str, None] = field(default_factory=dict)
    extras: dict[str, None] = field(default_factory=dict)
    learner: Learner | None = None
    decoder: Any = None  # made when first needed
    columns: dict | None = None  # of the corpus that the command trained on
    epochs: int = 0
    lexicon: Lexicon | None = None
    splitter: Splitter | None = None
    cells: dict[str, None] = field(default_factory=dict)  # of the feature columns, for naming features
    tagged_since: int = 0  # tokens, since it last learned
    lock: Lock = field(default_factory=Lock)  # held while it learns, and while the decoder is made

    @classmethod
    def of_nltk(cls, decoder: NltkModel) -> Self:
        return cls(TaggerSettings(), decoder.names, decoder=decoder)

    @property
    def wordless(self) -> bool:
        """Whether it was trained on features in place of tokens."""
        return bool(self.extras) and self.words.keys() == {""}

    @property
    def finds_entities(self) -> bool:
        return bool(self.scheme) or spans.are_entity_tags(self.names)

    @property
    def feature_columns(self) -> list[int]:
        return templates.columns_in(self.templates)

    def _first_templates(self, lexicon: Lexicon | None, wordless: bool) -> list[str]:
        chosen = self.settings.templates
        if chosen is None:
            chosen = ["bias"] if wordless else templates.DEFAULT
        templates.parse(chosen)
        if not lexicon and templates.use_lexicon(chosen):
            raise ValueError("A template looks at the lexicon, but there is none.")
        return templates.with_lexicon(chosen) if lexicon else list(chosen)

    def _batch(self, sentences: Sentences, features: Features, chosen: Sequence[str], lexicon: Any) -> Batch:
        columns = templates.columns_in(chosen)
        if columns and features is None:
            raise Refusal("needs_feature_columns", columns=list(map(str, columns)))
        batch = Batch(sentences, features, len(columns), lexicon)
        if batch.wordless and self.names and not self.wordless:
            raise ValueError("This tagger was trained on words, so every token must be a string.")
        return batch

    def _take_in(
        self, sentences: Sentences, tags: Sentences, features: Features
    ) -> tuple[Learner, Corpus | None]:
        """Check a batch, and only then add its tags, words and features."""
        self.settings.check()
        lexicon = self.lexicon if self.templates else _lexicon_of(self.settings.lexicon)
        chosen = self.templates or self._first_templates(lexicon, False)
        batch, gold = self._batch(sentences, features, chosen, lexicon), as_lists(tags)
        if batch.wordless and not self.templates:
            chosen = self._first_templates(lexicon, True)
        check_aligned(batch.sentences, gold, "tags")
        kinds = {*map(type, batch.tokens), *(set(map(type, chain(*gold))) - {type(None)})}
        if not all(issubclass(kind, str) for kind in kinds):
            raise ValueError("Every token and every tag must be a string.")
        learner = self.learner or Learner.blank()
        if all(tag is None for tag in chain(*gold)):
            return learner, None
        scheme = spans.scheme_of(self._names_with(gold), gold, self.scheme)
        gold = [spans.mended(own, scheme) for own in gold]
        names = self._names_with(gold)
        limits.check(len(names), limits.TAGS, Message("many_tags"))
        numbers: dict[Any, int] = {name: n for n, name in enumerate(names)}
        numbers[None] = UNKNOWN
        codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(gold)), np.int32, len(batch.tokens))
        corpus = learning.keyed(templates.parse(chosen), batch.views, batch.ends, batch.extras, codes)
        # In an order that leaves a usable tagger wherever Ctrl-C strikes.
        self.__dict__.update(decoder=None, tagged_since=0, templates=chosen, lexicon=lexicon)
        self.extras.update(dict.fromkeys(batch.extra_names))
        self.words.update(dict.fromkeys(map(_nfc, dict.fromkeys(batch.tokens))))
        self.cells.update(dict.fromkeys(chain(*batch.cells)))
        corpus = learner.numbered(corpus)
        self.__dict__.update(names=names, scheme=scheme, learner=learner)
        return learner, corpus

    def _names_with(self, gold: list) -> list[str]:
        return [str(name) for name in dict.fromkeys(chain(self.names, *gold)) if name is not None]

    def allowed(self) -> Array:
        return spans.allowed_moves(self.names, self.scheme)

    def fit(
        self, sentences: Sentences, tags: Sentences, features: Features, dev: Any, progress: Progress
    ) -> None:
        if dev is not None and len(dev) != (2 if features is None else 3):
            raise ValueError("dev must be (sentences, tags), and with features (sentences, tags, features).")
        dev, epochs, seed = (
            dev and list(map(as_lists, dev)),
            self.settings.max_iter,
            self.settings.random_state,
        )
        with progress(Message("named", name="tagger"), epochs) as show:
            learner, corpus = self._take_in(sentences, tags, features)
            if corpus is None:
                raise ValueError("There are no tokens to learn from.")
            count, allowed, best = len(corpus.bounds) - 1, self.allowed(), None
            for epoch in range(1, epochs + 1):
                status = Message("tagger_epoch", epoch=epoch, epochs=epochs)

                def on_the_way(done: int, epoch: int = epoch, status: Message = status) -> None:
                    show(epoch - 1 + done / count, status)

                updates = learner.visit(
                    corpus, permutation(count, seed, epoch - 1), allowed, seed, on_the_way
                )
                status = Message(
                    "tagger_updated", epoch=epoch, epochs=epochs, share=updates / len(corpus.gold)
                )
                self.decoder = None
                if dev:
                    merit = self.merit(*dev)
                    if best is None or merit >= best.merit:
                        best = _Best(merit, epoch, learner.mean())
                    status = Message("tagger_dev", status=status, merit=merit, best=best.epoch)
                show(epoch, status)
        self.epochs, (entries, moves) = (best.epoch, best.mean) if best else (epochs, learner.mean())
        # Later batches start a mean of their own from here. In this one, they would be too few to count.
        self.learner, self.decoder = Learner(entries, moves, np.zeros(moves.shape), 0), None
        self.ready()

    def partial_fit(self, sentences: Sentences, tags: Sentences, features: Features = None) -> None:
        if self.names and self.learner is None:
            raise ValueError(
                "This tagger is compact or came from NLTK, so it has no training state to go on from."
            )
        with self.lock:
            learner, corpus = self._take_in(sentences, tags, features)
            if corpus:
                order = np.arange(len(corpus.bounds) - 1, dtype=np.uint32)
                learner.visit(corpus, order, self.allowed(), self.settings.random_state, lambda done: None)
                self.epochs += 1

    def scores(self, sentences: Sentences, tags: Sentences, features: Features = None) -> dict[str, Any]:
        check_aligned(sentences := as_lists(sentences), tags := as_lists(tags), "tags")
        return evaluation.evaluate(sentences, tags, self.predict(sentences, features), None)

    def merit(self, sentences: Sentences, tags: Sentences, features: Features = None) -> float:
        scores = self.scores(sentences, tags, features)
        return scores["accuracy"] if scores["f1"] is None else scores["f1"]

    def ready(self) -> Any:
        """The decoder, which never changes. ``names`` may later gain tags, but only at its end."""
        with self.lock:
            if self.decoder is None:
                if self.learner is None:
                    raise ValueError("This Tagger is not fitted yet. Call fit first.")
                self.learner.make_room(len(self.names))
                self.decoder = Frozen(templates.parse(self.templates), *self.learner.mean(), self.allowed())
            return self.decoder

    def knows(self, word: str) -> bool:
        return self.decoder.knows(word) if isinstance(self.decoder, NltkModel) else _nfc(word) in self.words

    def check_needs_only_words(self) -> None:
        if self.feature_columns:
            raise Refusal("needs_feature_columns", columns=list(map(str, self.feature_columns)))
        if self.extras:
            raise ValueError("This tagger was trained with features of your own, and needs them to tag.")

    def _decoder_for(self, batch: Batch) -> Any:
        """Between the steps of a stream, only the batch's own features are frozen. The tags are the same."""
        with self.lock:
            if self.decoder is None and self.learner:
                self.tagged_since += len(batch.tokens) + _TOKENS_A_CALL
                if self.tagged_since * _FEATURES_A_TOKEN < self.learner.size:
                    parsed = templates.parse(self.templates)
                    keys = learning.keyed(parsed, batch.views, batch.ends, batch.extras, batch.ends).features
                    self.learner.make_room(len(self.names))
                    return Frozen(parsed, *self.learner.mean(np.unique(keys)), self.allowed())
            return self.ready()

    def _batches(self, sentences: Sentences, features: Features) -> Iterator[Batch]:
        if not self.names:
            self.ready()
        sentences, features = iter(sentences), None if features is None else iter(features)
        while True:
            some, own = list(islice(sentences, _BATCH)), features and list(islice(features, _BATCH))
            if not (some or own):
                return
            batch = self._batch(some, own, self.templates, self.lexicon)
            if features is None and batch.tokens and not batch.wordless:
                self.check_needs_only_words()
            yield batch

    def _named(self, path: Array) -> list[str]:
        return np.array(self.names, object)[path].tolist()

    def _with_confidence(self, batch: Batch) -> tuple[list[str], list[float]]:
        decoder, margins = self._decoder_for(batch), np.empty(len(batch.tokens), np.float32)
        tags = self._named(decoder.decode(batch, margins))
        return tags, (1 / (1 + np.exp(-margins.clip(0).astype(float) / decoder.scale))).tolist()

    def predict(self, sentences: Sentences, features: Features = None) -> list[list[str]]:
        found = []
        for batch in self._batches(sentences, features):
            found += batch.split(self._named(self._decoder_for(batch).decode(batch)))
        return found

    def confidence(self, sentences: Sentences, features: Features = None) -> list[list[float]]:
        found = []
        for batch in self._batches(sentences, features):
            found += batch.split(self._with_confidence(batch)[1])
        return found

    def tags_and_confidence(self, sentences: Sentences) -> tuple[list[str], list[float]]:
        """Of all tokens, end to end."""
        tags, confidence = [], []
        for own_tags, own_confidence in map(self._with_confidence, self._batches(sentences, None)):
            tags += own_tags
            confidence += own_confidence
        return tags, confidence

    def tag(self, tokens: Sequence[Any]) -> list[tuple[Any, str]]:
        decoder, plain = self.decoder, not (self.extras or self.cells or self.lexicon)
        if decoder and plain and type(tokens) is list and len(tokens) <= limits.SENTENCE_TOKENS:
            path = decoder.decode(OneSentence(tokens))
            return list(zip(tokens, map(self.names.__getitem__, path.tolist())))
        (tokens,) = as_lists([tokens])
        return list(zip(tokens, self.predict([tokens])[0]))
