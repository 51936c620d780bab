"""The sequence tagger. docs/tagging.md describes its use."""

import os
from collections.abc import Sequence
from typing import Self

from rosenblatt.messages import silent
from rosenblatt.tagging import nltk_model
from rosenblatt.tagging.batches import Features, Sentences
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.views.progress import Display
from rosenblatt.views.words import Words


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
        self._model = TaggerModel(TaggerSettings())

    def __repr__(self) -> str:
        return f"Tagger(max_iter={self.max_iter}, random_state={self.random_state})"

    def _settings(self) -> TaggerSettings:
        return TaggerSettings(self.max_iter, self.templates, self.random_state, self.verbose)

    def _as_model(self) -> TaggerModel:
        self._model.settings = self._settings()
        return self._model

    @classmethod
    def _around(cls, model: TaggerModel) -> Self:
        tagger = cls(**model.settings._asdict())
        tagger._model = model
        return tagger

    @classmethod
    def from_nltk(cls, folder: str | os.PathLike, lang: str = "eng") -> "Tagger":
        """Read the three JSON files of NLTK's ``PerceptronTagger``. The result gives exactly NLTK's tags."""
        return cls._around(TaggerModel.of_nltk(nltk_model.read(folder, lang)))

    @property
    def tags_(self) -> list[str]:
        """The tags that it knows, sorted."""
        return sorted(self._model.names)

    @property
    def n_iter_(self) -> int:
        """The passes that it has learned from."""
        return self._model.epochs

    def fit(
        self, sentences: Sentences, tags: Sentences, *, features: Features = None, dev: Sequence | None = None
    ) -> Self:
        """Learn from scratch.

        ``dev`` is (sentences, tags) or (sentences, tags, features): its best epoch is kept.
        """
        model = TaggerModel(self._settings())
        model.fit(sentences, tags, features, dev, Display(Words("en")) if self.verbose else silent)
        self._model = model
        return self

    def partial_fit(self, sentences: Sentences, tags: Sentences, *, features: Features = None) -> Self:
        """Make one pass over a batch in the order given. It may bring new words and new tags."""
        self._as_model().partial_fit(sentences, tags, features)
        return self

    def predict(self, sentences: Sentences, *, features: Features = None) -> list[list[str]]:
        """Each sentence's tags."""
        return self._model.predict(sentences, features)

    def confidence(self, sentences: Sentences, *, features: Features = None) -> list[list[float]]:
        """For each token, from 0.5 to 1: how clearly its tag beats any other.

        It ranks; it is no probability.
        """
        return self._model.confidence(sentences, features)

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """One sentence as (token, tag) pairs, as NLTK gives them."""
        return self._model.tag(tokens)

    def score(self, sentences: Sentences, tags: Sentences, *, features: Features = None) -> float:
        """The share of tokens that get the right tag."""
        return self._model.scores(sentences, tags, features)["accuracy"]
