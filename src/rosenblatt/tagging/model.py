"""A tagger's model: what it has learned, how it goes on, and how it tags."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine.locks import Lock
from rosenblatt.engine.shuffle import permutation
from rosenblatt.messages import Message, Progress
from rosenblatt.tagging import evaluation, spans, templates
from rosenblatt.tagging.batches import Batch, Features, Sentences, as_lists, check_aligned
from rosenblatt.tagging.frozen import NO_EXTRAS, Frozen
from rosenblatt.tagging.learning import Corpus, Learner
from rosenblatt.tagging.nltk_model import NltkModel

Array = np.ndarray
_BATCH = 4_000  # sentences
_NO_MARGINS = np.zeros(0, np.float32)


class TaggerSettings(NamedTuple):
    max_iter: int = 15
    templates: Sequence[str] | None = None
    random_state: int = 0
    verbose: bool = False

    def check(self) -> None:
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("random_state", self.random_state, 0)


class _Best(NamedTuple):
    merit: float
    epoch: int
    mean: Any


def _nfc(word: str) -> str:
    return unicodedata.normalize("NFC", word)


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
    lock: Lock = field(default_factory=Lock)  # held while it learns, and while the decoder is made

    @classmethod
    def of_nltk(cls, decoder: NltkModel) -> Self:
        return cls(TaggerSettings(), decoder.names, decoder=decoder)

    def _take_in(
        self, sentences: Sentences, tags: Sentences, features: Features
    ) -> tuple[Learner, Corpus | None]:
        """Check a batch, and only then add its tags, words and features."""
        self.settings.check()
        given = self.settings.templates
        chosen = self.templates or (templates.DEFAULT if given is None else given)
        parsed, batch, gold = templates.parse(chosen), Batch(sentences, features), as_lists(tags)
        check_aligned(batch.sentences, gold, "tags")
        if not all(issubclass(kind, str) for kind in set(map(type, chain(batch.tokens, *gold)))):
            raise ValueError("Every token and every tag must be a string.")
        learner = self.learner or Learner.blank()
        if not batch.tokens:
            return learner, None
        scheme = spans.scheme_of(list(dict.fromkeys(chain(self.names, *gold))), gold, self.scheme)
        gold = list(map(spans.mended, gold)) if scheme == "IOB2" else gold
        numbers = {str(name): n for n, name in enumerate(dict.fromkeys(chain(self.names, *gold)))}
        limits.check(len(numbers), limits.TAGS, Message("many_tags"))
        codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(gold)), np.int32, len(batch.tokens))
        # In an order that leaves a usable tagger wherever Ctrl-C strikes.
        self.decoder, self.templates = None, list(chosen)
        self.words.update(dict.fromkeys(map(_nfc, dict.fromkeys(batch.tokens))))
        self.extras.update(dict.fromkeys(batch.extra_names))
        corpus = learner.corpus(parsed, batch.tokens, batch.ends, batch.extras, codes)
        self.__dict__.update(names=list(numbers), scheme=scheme, learner=learner)
        return learner, corpus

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

    def _batches(self, sentences: Sentences, features: Features) -> Iterator[Batch]:
        if self.extras and features is None:
            raise ValueError("This tagger was trained with features of your own, and needs them to tag.")
        sentences, features = iter(sentences), None if features is None else iter(features)
        while True:
            some, own = list(islice(sentences, _BATCH)), features and list(islice(features, _BATCH))
            if not (some or own):
                return
            yield Batch(some, own)

    def predict(self, sentences: Sentences, features: Features = None) -> list[list[str]]:
        decoder, names, found = self.ready(), np.array(self.names, object), []
        for batch in self._batches(sentences, features):
            path = decoder.decode(batch.tokens, batch.ends, batch.longest, batch.extras, _NO_MARGINS)
            found += batch.split(names[path].tolist())
        return found

    def confidence(self, sentences: Sentences, features: Features = None) -> list[list[float]]:
        decoder, found = self.ready(), []
        for batch in self._batches(sentences, features):
            margins = np.empty(len(batch.tokens), np.float32)
            decoder.decode(batch.tokens, batch.ends, batch.longest, batch.extras, margins)
            found += batch.split((1 / (1 + np.exp(-margins.clip(0).astype(float) / decoder.scale))).tolist())
        return found

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        if type(tokens) is not list or self.extras or len(tokens) > limits.SENTENCE_TOKENS:
            (tokens,) = as_lists([tokens])
            return list(zip(tokens, self.predict([tokens])[0]))
        path = self.ready().decode(tokens, np.array([len(tokens)]), len(tokens), NO_EXTRAS, _NO_MARGINS)
        return list(zip(tokens, map(self.names.__getitem__, path.tolist())))
