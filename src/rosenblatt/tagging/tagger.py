"""The sequence tagger. docs/tagging.md describes its use."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, Self

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine.shuffle import permutation
from rosenblatt.estimators.progress import bar
from rosenblatt.formats.notes import counted
from rosenblatt.tagging import evaluation, nltk_model, spans, templates
from rosenblatt.tagging.frozen import NO_EXTRAS, Frozen
from rosenblatt.tagging.learning import Corpus, Learner

Array = np.ndarray
Sentences = Iterable[Sequence[str]]
Features = Iterable[Sequence[Sequence[str]]] | None
_BATCH = 4_000  # sentences
_NO_MARGINS = np.zeros(0, np.float32)
_TEXT = "Each sentence must be a list of tokens, not one string. Split it first."


def _lists(sentences: Any) -> list:
    lists = list(sentences)
    if set(map(type, lists)) <= {list, tuple}:
        return lists
    if any(isinstance(sentence, str | bytes) for sentence in lists):
        raise ValueError(_TEXT)
    return list(map(list, lists))


def _check_aligned(sentences: list, others: list, what: str) -> None:
    if len(others) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences, but {what} for {len(others):,}.")
    for n, (tokens, own) in enumerate(zip(sentences, others)):
        if len(tokens) != len(own):
            raise ValueError(
                f"Sentence {n} (counting from 0) has {counted(len(tokens), 'token')}, "
                f"but {what} for {len(own)}."
            )


class _Batch:
    """Sentences end to end, checked."""

    def __init__(self, sentences: Any, features: Any) -> None:
        self.sentences = _lists(sentences)
        self.tokens = list(chain.from_iterable(self.sentences))
        lengths = list(map(len, self.sentences))
        self.ends, self.longest = np.cumsum(lengths, dtype=np.int64), max(lengths, default=0)
        limits.check(self.longest, limits.SENTENCE_TOKENS, "tokens in one sentence")
        self.extras, self.extra_names = NO_EXTRAS, []
        if features is not None:
            _check_aligned(self.sentences, features := _lists(features), "features")
            own = list(chain.from_iterable(features))
            if any(isinstance(strings, str | dict) for strings in own):
                raise ValueError(
                    "features must hold a list of strings for each token, such as ['gazetteer=city']."
                )
            self.extra_names = list(chain.from_iterable(own))
            self.extras = (
                templates.extra_keys(self.extra_names),
                np.cumsum([0, *map(len, own)], dtype=np.int64),
            )

    def split(self, flat: list) -> list[list]:
        ends = self.ends.tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends)]


def _nfc(word: str) -> str:
    return unicodedata.normalize("NFC", word)


class Tagger:
    """A structured averaged perceptron for parts of speech, entities, or any tag for each token.

    >>> tagger = Tagger().fit([["owls", "hunt"], ["mice", "hide"]], [["NOUN", "VERB"], ["NOUN", "VERB"]])
    >>> tagger.tag(["mice", "hunt"])
    [('mice', 'NOUN'), ('hunt', 'VERB')]
    """

    def __init__(
        self,
        *,
        max_iter: int = 15,
        templates: Sequence[str] | None = None,
        random_state: int = 0,
        verbose: bool = False,
    ) -> None:
        self.max_iter = max_iter
        self.templates = templates
        self.random_state = random_state
        self.verbose = verbose
        self._names: list[str] = []  # the tags, in the order in which they came
        self._scheme: str | None = None
        self._templates: list[str] = []
        self._words: dict[str, None] = {}
        self._extras: dict[str, None] = {}
        self._learner: Learner | None = None
        self._decoder: Any = None  # made when first needed
        self._columns: dict | None = None  # of the corpus that the command trained on
        self.n_iter_ = 0

    def __repr__(self) -> str:
        return f"Tagger(max_iter={self.max_iter}, random_state={self.random_state})"

    @classmethod
    def from_nltk(cls, folder: str | os.PathLike, lang: str = "eng") -> "Tagger":
        """Read the three JSON files of NLTK's ``PerceptronTagger``. The result gives exactly NLTK's tags."""
        tagger = cls()
        tagger._decoder = nltk_model.read(folder, lang)
        tagger._names = tagger._decoder.names
        return tagger

    @property
    def tags_(self) -> list[str]:
        """The tags that it knows, sorted."""
        return sorted(self._names)

    def _admit(
        self, sentences: Sentences, tags: Sentences, features: Features
    ) -> tuple[Learner, Corpus | None]:
        """Check a batch, and only then take in its tags, words and features."""
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("random_state", self.random_state, 0)
        chosen = self._templates or (templates.DEFAULT if self.templates is None else self.templates)
        parsed, batch, gold = templates.parse(chosen), _Batch(sentences, features), _lists(tags)
        _check_aligned(batch.sentences, gold, "tags")
        if not all(issubclass(kind, str) for kind in set(map(type, chain(batch.tokens, *gold)))):
            raise ValueError("Every token and every tag must be a string.")
        learner = self._learner or Learner.blank()
        if not batch.tokens:
            return learner, None
        names = list(dict.fromkeys(chain(self._names, *gold)))
        scheme = spans.scheme_of(names, gold, self._scheme)
        gold = list(map(spans.mended, gold)) if scheme == "IOB2" else gold
        numbers = {str(name): n for n, name in enumerate(dict.fromkeys(chain(self._names, *gold)))}
        limits.check(len(numbers), limits.TAGS, "tags", "Is the column of tags the right one?")
        codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(gold)), np.int32, len(batch.tokens))
        corpus = learner.corpus(parsed, batch.tokens, batch.ends, batch.extras, codes)
        self._names, self._scheme, self._templates, self._learner = (
            list(numbers),
            scheme,
            list(chosen),
            learner,
        )
        self._words.update(dict.fromkeys(map(_nfc, dict.fromkeys(batch.tokens))))
        self._extras.update(dict.fromkeys(batch.extra_names))
        self._decoder = None
        return learner, corpus

    def _allowed(self) -> Array:
        return spans.allowed_moves(self._names, self._scheme)

    def fit(
        self, sentences: Sentences, tags: Sentences, *, features: Features = None, dev: Sequence | None = None
    ) -> Self:
        """Learn from scratch.

        ``dev`` is (sentences, tags) or (sentences, tags, features): its best epoch is kept.
        """
        fresh = Tagger(
            max_iter=self.max_iter,
            templates=self.templates,
            random_state=self.random_state,
            verbose=self.verbose,
        )
        if dev is not None and len(dev) != (2 if features is None else 3):
            raise ValueError("dev must be (sentences, tags), and with features (sentences, tags, features).")
        fresh._fit(sentences, tags, features, dev and [_lists(part) for part in dev])
        self.__dict__ = fresh.__dict__
        return self

    def _fit(self, sentences: Sentences, tags: Sentences, features: Features, dev: Any) -> None:
        with bar("tagger", self.max_iter, bool(self.verbose)) as show:
            learner, corpus = self._admit(sentences, tags, features)
            if corpus is None:
                raise ValueError("There are no tokens to learn from.")
            count, allowed, best, status = len(corpus.bounds) - 1, self._allowed(), None, ""
            for epoch in range(self.max_iter):
                title = f"epoch {epoch + 1}/{self.max_iter}"

                def progress(done: int) -> None:
                    show(epoch + done / count, title + status)  # noqa: B023

                updates = learner.visit(
                    corpus, permutation(count, self.random_state, epoch), allowed, self.random_state, progress
                )
                status, self._decoder = f", {updates / len(corpus.gold):.1%} of tokens updated", None
                if dev:
                    merit = self._merit(*dev)
                    best = (merit, epoch + 1, learner.mean()) if best is None or merit >= best[0] else best
                    status += f", dev {merit:.2%} (best: epoch {best[1]})"
                progress(count)
        self.n_iter_, (entries, moves) = best[1:] if best else (self.max_iter, learner.mean())
        # Later batches start a mean of their own from here. In this one, they would be too few to count.
        self._learner, self._decoder = Learner(entries, moves, np.zeros(moves.shape), 0), None
        self._ready()

    def _merit(self, sentences: list, tags: list, features: Features = None) -> float:
        _check_aligned(sentences, tags, "dev tags")
        scores = evaluation.evaluate(sentences, tags, self.predict(sentences, features=features), None)
        return scores["accuracy"] if scores["f1"] is None else scores["f1"]

    def partial_fit(self, sentences: Sentences, tags: Sentences, *, features: Features = None) -> Self:
        """Make one pass over a batch in the order given. It may bring new words and new tags."""
        if self._names and self._learner is None:
            raise ValueError(
                "This tagger is compact or came from NLTK, so it has no training state to go on from."
            )
        learner, corpus = self._admit(sentences, tags, features)
        if corpus:
            order = np.arange(len(corpus.bounds) - 1, dtype=np.uint32)
            learner.visit(corpus, order, self._allowed(), self.random_state, lambda done: None)
            self.n_iter_ += 1
        return self

    def _ready(self) -> Any:
        if self._decoder is None:
            if self._learner is None:
                raise ValueError("This Tagger is not fitted yet. Call fit first.")
            self._decoder = Frozen(templates.parse(self._templates), *self._learner.mean(), self._allowed())
        return self._decoder

    def _knows(self, word: str) -> bool:
        return (
            self._decoder.knows(word)
            if isinstance(self._decoder, nltk_model.NltkModel)
            else _nfc(word) in self._words
        )

    def _decoded(
        self, sentences: Sentences, features: Features, margins: bool
    ) -> Iterator[tuple[_Batch, Array, Array]]:
        decoder = self._ready()
        if bool(self._extras) and features is None:
            raise ValueError("This tagger was trained with features of your own, and needs them to tag.")
        sources = [iter(sentences), *([] if features is None else [iter(features)])]
        for some in iter(lambda: [list(islice(source, _BATCH)) for source in sources], [[]] * len(sources)):
            batch = _Batch(*islice(chain(some, repeat(None)), 2))
            found = np.empty(len(batch.tokens), np.float32) if margins else _NO_MARGINS
            yield batch, decoder.decode(batch.tokens, batch.ends, batch.longest, batch.extras, found), found

    def predict(self, sentences: Sentences, *, features: Features = None) -> list[list[str]]:
        """Each sentence's tags."""
        names = np.array(self._names, object)
        return [
            tags
            for batch, path, _ in self._decoded(sentences, features, False)
            for tags in batch.split(names[path].tolist())
        ]

    def confidence(self, sentences: Sentences, *, features: Features = None) -> list[list[float]]:
        """For each token, from 0.5 to 1: how clearly its tag beats any other.

        It ranks; it is no probability.
        """
        return [
            values
            for batch, _, margins in self._decoded(sentences, features, True)
            for values in batch.split(
                (1 / (1 + np.exp(-margins.clip(0).astype(float) / self._decoder.scale))).tolist()
            )
        ]

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """One sentence as (token, tag) pairs, as NLTK gives them."""
        if type(tokens) is not list or self._extras or len(tokens) > limits.SENTENCE_TOKENS:
            (tokens,) = _lists([tokens])
            return list(zip(tokens, self.predict([tokens])[0]))
        path = self._ready().decode(tokens, np.array([len(tokens)]), len(tokens), NO_EXTRAS, _NO_MARGINS)
        return list(zip(tokens, map(self._names.__getitem__, path.tolist())))

    def score(self, sentences: Sentences, tags: Sentences, *, features: Features = None) -> float:
        """The share of tokens that get the right tag."""
        _check_aligned(sentences := _lists(sentences), tags := _lists(tags), "tags")
        return evaluation.evaluate(sentences, tags, self.predict(sentences, features=features), None)[
            "accuracy"
        ]
