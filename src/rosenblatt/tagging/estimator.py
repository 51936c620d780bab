"""The sequence tagger. docs/tagging.md describes its use."""

import inspect
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from rosenblatt.display.progress import Display
from rosenblatt.messages import Message, silent
from rosenblatt.tagging import raw, spans
from rosenblatt.tagging.features.batches import Features, Sentences, Tags, as_lists
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.perceptron import nltk_model
from rosenblatt.tagging.splitting.learned import Splitter, WrittenSentence
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    import sklearn.utils.metadata_routing


def _refuse_search_without_features() -> None:
    """Stop a scikit-learn search that gives ``features`` to ``fit`` but will not give them to ``score``.

    The search would turn an error in ``score`` into NaN, so only ``fit`` can stop it, by seeing its caller.
    """
    caller = inspect.stack(0)[2].frame
    if caller.f_code.co_name != "_fit_and_score" or "features" in (caller.f_locals.get("score_params") or ()):
        return
    scorer = caller.f_locals.get("scorer")
    scorers = getattr(scorer, "_scorers", {"score": scorer}).values()
    if all(type(each).__module__.startswith("sklearn") for each in scorers):  # a user's scorer may have them
        raise ValueError(
            "scikit-learn passes features to fit but not to score. First call "
            "sklearn.set_config(enable_metadata_routing=True), or give the features in place of the tokens."
        )


class Tagger:
    """A structured averaged perceptron for parts of speech, entities, or any tag for each token.

    ``vectors`` names a pretrained encoder, on the Hugging Face hub or in a folder; see docs/vectors.md.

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
        vectors: str | os.PathLike | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.templates = templates
        self.random_state = random_state
        self.verbose = verbose
        self.lexicon = lexicon
        self.vectors = vectors
        self._model = TaggerModel(TaggerSettings())

    def __repr__(self) -> str:
        return f"Tagger(max_iter={self.max_iter}, random_state={self.random_state})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, as scikit-learn's ``clone`` and searches ask for them."""
        return {name: getattr(self, name) for name in TaggerSettings._fields}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. ``templates``, ``lexicon`` and ``vectors`` take effect at the next ``fit``.

        Until then, ``vectors`` tells a fitted tagger where its encoder is now, or lets it be downloaded.
        """
        for name in params.keys() - set(TaggerSettings._fields):
            raise ValueError(f"Tagger has no parameter {name!r}. It has {', '.join(TaggerSettings._fields)}.")
        self.__dict__.update(params)
        if "vectors" in params:
            self._model.encoder_source = self.vectors
        return self

    def get_metadata_routing(self) -> "sklearn.utils.metadata_routing.MetadataRequest":
        """Ask scikit-learn's searches for each fold's ``features``, in both ``fit`` and ``score``."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="Tagger")
        for name in ("features", "dev", "texts"):
            request.fit.add_request(param=name, alias=True)
        request.score.add_request(param="features", alias=True)
        return request

    def __sklearn_tags__(self) -> "sklearn.utils.Tags":
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=True), input_tags=InputTags(two_d_array=False))

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._model.names)

    def _as_model(self) -> TaggerModel:
        self._model.settings = TaggerSettings(**self.get_params())
        return self._model

    @classmethod
    def _around(cls, model: TaggerModel) -> Self:
        tagger = cls(**model.settings._asdict())
        tagger._model = model
        return tagger

    @classmethod
    def from_nltk(cls, folder: str | os.PathLike, lang: str = "eng") -> "Tagger":
        """Read the three JSON files of NLTK's ``PerceptronTagger``. The result gives exactly NLTK's tags."""
        decoder = nltk_model.read(folder, lang)
        return cls._around(TaggerModel(TaggerSettings(), decoder.names, decoder=decoder))

    @property
    def tags_(self) -> list[str]:
        """The tags that the tagger has learned, sorted."""
        return sorted(self._model.names)

    @property
    def n_iter_(self) -> int:
        """The number of epochs that the tagger has learned from."""
        return self._model.epochs

    def fit(
        self,
        sentences: Sentences,
        tags: Tags,
        *,
        features: Features = None,
        dev: Sequence | None = None,
        texts: Iterable[str] | None = None,
    ) -> Self:
        """Learn from scratch. A token may be a dict of features, and a tag that is not known may be None.

        ``dev`` is (sentences, tags) or (sentences, tags, features): its best epoch is kept.
        ``texts`` are the sentences as they were written, from which it learns to split raw text.
        """
        if features is not None:
            _refuse_search_without_features()
        model = TaggerModel(TaggerSettings(**self.get_params()))
        sentences = as_lists(sentences)
        texts = None if texts is None else list(texts)
        if texts is not None and [isinstance(text, str) for text in texts] != [True] * len(sentences):
            raise ValueError("texts must hold one string for each sentence.")
        model.fit(sentences, tags, features, dev, Display(Words("en")) if self.verbose else silent)
        if texts is not None:
            model.splitter = Splitter.learned(map(WrittenSentence, texts, sentences), self.random_state)
            if not model.splitter:
                warnings.warn(f"{Message('splits_by_rules')}.", stacklevel=2)
        if model.scheme and (strays := spans.strays(model.names)):
            warnings.warn(f"{Message('stray_tags', tags=strays)}.", stacklevel=2)
        self._model = model
        return self

    def partial_fit(self, sentences: Sentences, tags: Tags, *, features: Features = None) -> Self:
        """Make one pass over a batch in the order given. It may bring new words and new tags.

        After ``fit``, a batch of up to 100 sentences is taken as corrections, which one call learns in full.
        """
        tags = as_lists(tags)
        if self._model.fitted_sentences and (slips := spans.likely_slips(tags, self._model.names)):
            warnings.warn(f"{Message('mistyped_tags', tags=slips)}.", stacklevel=2)
        self._as_model().partial_fit(sentences, tags, features)
        return self

    def predict(self, sentences: Sentences, *, features: Features = None) -> list[list[str]]:
        """Return a list of tags for each sentence."""
        return self._model.predict(sentences, features)

    def confidence(self, sentences: Sentences, *, features: Features = None) -> list[list[float]]:
        """Return how clearly each token's tag beats any other, from 0.5 to 1. It is not a probability."""
        return self._model.confidence(sentences, features)

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """Tag one sentence, and return (token, tag) pairs as NLTK does."""
        return self._model.tag(tokens)

    def annotate(self, text: str) -> list[list[raw.Token]]:
        """Split and tag raw text. A token has ``text``, ``start``, ``end``, ``tag`` and ``confidence``."""
        return [sentence for passage in raw.of_text(self._model, text) for sentence in passage.sentences]

    def entities(self, text: str) -> list[raw.Entity]:
        """Return the entities in raw text. Each has ``text``, ``label``, ``start`` and ``end``."""
        if self._model.names and not self._model.finds_entities:
            raise ValueError("This tagger's tags mark no entities, as B-PER and I-PER do. Call annotate.")
        passages = raw.of_text(self._model, text)
        return [entity for part in passages for tokens in part.sentences for entity in part.entities(tokens)]

    def score(self, sentences: Sentences, tags: Tags, *, features: Features = None) -> float:
        """Return the share of tokens that get the right tag."""
        return self._model.scores(sentences, tags, features)["accuracy"]
