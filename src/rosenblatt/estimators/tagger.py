"""The sequence tagger. docs/tagging.md describes its use."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from rosenblatt.messages import Message, silent
from rosenblatt.tagging import nltk_model, raw, spans
from rosenblatt.tagging.batches import Features, Sentences, as_lists
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.splitter import Splitter, Written
from rosenblatt.views.progress import Display
from rosenblatt.wording.words import Words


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
        lexicon: str | os.PathLike | Mapping[str, str] | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.templates = templates
        self.random_state = random_state
        self.verbose = verbose
        self.lexicon = lexicon
        self._model = TaggerModel(TaggerSettings())

    def __repr__(self) -> str:
        return f"Tagger(max_iter={self.max_iter}, random_state={self.random_state})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Its parameters, as scikit-learn's ``clone`` and searches ask for them."""
        return {name: getattr(self, name) for name in TaggerSettings._fields}

    def set_params(self, **params: Any) -> Self:
        """``templates`` and ``lexicon`` take effect at the next ``fit``."""
        for name in params.keys() - set(TaggerSettings._fields):
            raise ValueError(f"Tagger has no parameter {name!r}. It has {', '.join(TaggerSettings._fields)}.")
        self.__dict__.update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=True), input_tags=InputTags(two_d_array=False))

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._model.names)

    def _settings(self) -> TaggerSettings:
        return TaggerSettings(**self.get_params())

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
        self,
        sentences: Sentences,
        tags: Sentences,
        *,
        features: Features = None,
        dev: Sequence | None = None,
        texts: Iterable[str] | None = None,
    ) -> Self:
        """Learn from scratch. A token may be a dict of features, and a tag that is not known may be None.

        ``dev`` is (sentences, tags) or (sentences, tags, features): its best epoch is kept.
        ``texts`` are the sentences as they were written, from which it learns to split raw text.
        """
        model = TaggerModel(self._settings())
        sentences, texts = as_lists(sentences), None if texts is None else list(texts)
        if texts is not None and not (
            len(texts) == len(sentences) and all(isinstance(t, str) for t in texts)
        ):
            raise ValueError("texts must hold one string for each sentence.")
        model.fit(sentences, tags, features, dev, Display(Words("en")) if self.verbose else silent)
        if texts is not None:
            model.splitter = Splitter.learned(map(Written, texts, sentences), self.random_state)
            if not model.splitter:
                warnings.warn(f"{Message('splits_by_rules')}.", stacklevel=2)
        if model.scheme and (odd := spans.strays(model.names)):
            warnings.warn(f"{Message('stray_tags', tags=odd)}.", stacklevel=2)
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

    def annotate(self, text: str) -> list[list[raw.Token]]:
        """Raw text's sentences. Each token has ``text``, ``start``, ``end``, ``tag``, ``confidence``."""
        return [sentence for passage in raw.of_text(self._model, text) for sentence in passage.sentences]

    def entities(self, text: str) -> list[raw.Entity]:
        """The entities in raw text. Each has ``text``, ``label``, ``start`` and ``end``."""
        if self._model.names and not self._model.finds_entities:
            raise ValueError("This tagger's tags mark no entities, as B-PER and I-PER do. Call annotate.")
        passages = raw.of_text(self._model, text)
        return [entity for own in passages for sentence in own.sentences for entity in own.entities(sentence)]

    def score(self, sentences: Sentences, tags: Sentences, *, features: Features = None) -> float:
        """The share of tokens that get the right tag."""
        return self._model.scores(sentences, tags, features)["accuracy"]
