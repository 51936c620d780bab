"""The public class ``Tagger``. docs/tagging.md describes its use."""

import inspect
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from rosenblatt.display.progress import Display
from rosenblatt.messages import Message, silent
from rosenblatt.tagging import raw, spans
from rosenblatt.tagging.features.batches import Features, Sentences, Tags, as_lists
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.settings import TaggerSettings
from rosenblatt.tagging.splitting.learned import LearnedSplitter, WrittenSentence
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    import sklearn.utils.metadata_routing


def _refuse_search_without_features() -> None:
    """Stop a scikit-learn search that gives ``features`` to ``fit`` but will not give them to ``score``.

    The search would turn an error in ``score`` into NaN, so only ``fit`` can stop it, by looking at its own
    caller. ``Tagger.fit`` must therefore call this function directly.
    """
    caller_of_fit = inspect.stack(0)[2].frame
    if caller_of_fit.f_code.co_name != "_fit_and_score":
        return
    score_params = caller_of_fit.f_locals.get("score_params") or ()
    if "features" in score_params:
        return
    scoring = caller_of_fit.f_locals.get("scorer")
    scorers = getattr(scoring, "_scorers", {"score": scoring}).values()  # a search may have several
    # A scorer of the user's own may get the features in another way.
    if all(type(scorer).__module__.startswith("sklearn") for scorer in scorers):
        raise ValueError(
            "scikit-learn passes features to fit but not to score. First call "
            "sklearn.set_config(enable_metadata_routing=True), or give the features in place of the tokens."
        )


class Tagger:
    """A structured averaged perceptron that gives each token a tag, such as a part of speech or B-PER.

    Entity tags are recognised by their form, and the predicted entities are always well formed. The defaults
    are the same for every language.

    Parameters
    ----------
    max_iter : int, default=15
        The number of epochs, or passes over the sentences, that ``fit`` makes.
    templates : sequence of str, optional
        The feature templates, in place of the 28 default ones. A template is "bias", or up to four views of
        nearby tokens, each with an offset from -9 to 9: "shape[-1] suffix3[0]" joins the previous token's
        shape with this token's last three letters. The views are word, lower, shape, prefix1 to prefix9,
        suffix1 to suffix9, lexicon, and column2 and the like for cells that are passed as ``features``.
    random_state : int, default=0
        The seed for the order of the sentences and for dropout. The same seed gives the same tagger.
    verbose : bool, default=False
        Whether ``fit`` shows its progress.
    lexicon : str, path-like or dict, optional
        Words or phrases with a class each, such as {"New York": "city"}, or a file with a phrase, a tab or
        comma, and a class on each line. The longest phrase matches, in any letter case.
    vectors : str or path-like, optional
        A pretrained encoder whose word vectors become features, which helps most when labels are few. Give
        a folder, or a name on the Hugging Face hub, such as "Xenova/all-MiniLM-L6-v2", which is downloaded.
        This needs the extra ``vectors``.

    Attributes
    ----------
    tags_ : list of str
        The tags that the tagger has learned, sorted.
    n_iter_ : int
        The number of epochs that the tagger has learned from.

    Examples
    --------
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

    @classmethod
    def from_nltk(cls, folder: str | os.PathLike, lang: str = "eng") -> "Tagger":
        """Read a model of NLTK's ``PerceptronTagger`` from its three JSON files. Pickles are never read.

        Parameters
        ----------
        folder : str or path-like
            The folder of the files, such as "nltk_data/taggers/averaged_perceptron_tagger_eng".
        lang : str, default="eng"
            The language in the files' names, such as "rus".

        Returns
        -------
        Tagger
            A tagger that gives exactly NLTK's tags. It cannot be trained further.

        Examples
        --------
        >>> tagger = Tagger.from_nltk("nltk_data/taggers/averaged_perceptron_tagger_eng")  # doctest: +SKIP
        """
        return cls._around(TaggerModel.from_nltk(folder, lang))

    @property
    def tags_(self) -> list[str]:
        """The tags that the tagger has learned, sorted."""
        return sorted(self._model.tag_names)

    @property
    def n_iter_(self) -> int:
        """The number of epochs that the tagger has learned from. Each ``partial_fit`` adds one."""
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
        """Learn a tagger from tagged sentences, and forget whatever was learned before.

        Parameters
        ----------
        sentences : iterable of list of str
            The tokens of each sentence. As in sklearn-crfsuite, a token may instead be its ``features``.
        tags : iterable of list of (str or None)
            A tag for each token, or None where the tag is not known.
        features : iterable of list of (dict or list of str), optional
            Features of your own for each token, such as ["city"] or {"kind": "city", "length": 0.4}. A
            string names a feature, and a number or boolean weighs one; keep numbers near 1. If ``templates``
            look at columns, give each token's cells in those columns instead. Tagging then needs them too.
        dev : tuple, optional
            Other sentences, as (sentences, tags) or (sentences, tags, features). They are scored after each
            epoch, by entity F1 or else by accuracy, and the best epoch is kept.
        texts : iterable of str, optional
            Each sentence as it was written. From about 20 or more, the tagger learns to split raw text as
            these are split. Otherwise ``annotate`` and ``entities`` split by rules.

        Returns
        -------
        Tagger
            This tagger, fitted.

        Examples
        --------
        >>> Tagger().fit([["Ann", "Lee", "left"]], [["B-PER", "I-PER", "O"]]).tags_
        ['B-PER', 'I-PER', 'O']
        """
        if features is not None:
            _refuse_search_without_features()
        sentences = as_lists(sentences)
        if texts is not None:
            texts = list(texts)
            if len(texts) != len(sentences) or not all(isinstance(text, str) for text in texts):
                raise ValueError("texts must hold one string for each sentence.")

        model = TaggerModel(TaggerSettings(**self.get_params()))
        progress = Display(Words("en")) if self.verbose else silent
        model.fit(sentences, tags, features, dev, progress)
        if texts is not None:
            model.splitter = LearnedSplitter.fit(map(WrittenSentence, texts, sentences), self.random_state)
            if not model.splitter:
                warnings.warn(f"{Message('splits_by_rules')}.", stacklevel=2)
        strays = spans.stray_tags(model.tag_names)
        if model.scheme and strays:
            warnings.warn(f"{Message('stray_tags', tags=strays)}.", stacklevel=2)
        self._model = model
        return self

    def partial_fit(self, sentences: Sentences, tags: Tags, *, features: Features = None) -> Self:
        """Learn more, in one pass over a batch in the order given. It may bring new words and new tags.

        After ``fit``, a batch of up to 100 sentences is taken as corrections. One call learns those in full,
        mostly through their own words, so that little else changes.

        Parameters
        ----------
        sentences : iterable of list of str
            The tokens of each sentence.
        tags : iterable of list of (str or None)
            A tag for each token, or None where the tag is not known. After ``fit``, entities may be written
            as B-X and I-X, whatever scheme the tagger uses.
        features : iterable of list of (dict or list of str), optional
            Features of your own for each token, as in ``fit``.

        Returns
        -------
        Tagger
            This tagger, updated.

        Examples
        --------
        >>> tagger = Tagger().fit([["Ann", "left"]], [["B-PER", "O"]])
        >>> tagger.partial_fit([["Acme", "left"]], [["B-ORG", "O"]]).tag(["Acme", "left"])
        [('Acme', 'B-ORG'), ('left', 'O')]
        """
        tags = as_lists(tags)
        if self._model.fitted_sentences:
            typos = spans.likely_typos(tags, self._model.tag_names)
            if typos:
                warnings.warn(f"{Message('mistyped_tags', tags=typos)}.", stacklevel=2)
        self._as_model().partial_fit(sentences, tags, features)
        return self

    def predict(self, sentences: Sentences, *, features: Features = None) -> list[list[str]]:
        """Tag sentences that are already split into tokens.

        Parameters
        ----------
        sentences : iterable of list of str
            The tokens of each sentence.
        features : iterable of list of (dict or list of str), optional
            Each token's features, if the tagger was trained with some.

        Returns
        -------
        list of list of str
            For each sentence, a tag for each token.

        Examples
        --------
        >>> tagger = Tagger().fit([["owls", "hunt"]], [["NOUN", "VERB"]])
        >>> tagger.predict([["mice", "hunt"]])
        [['NOUN', 'VERB']]
        """
        return self._model.predict(sentences, features)

    def confidence(self, sentences: Sentences, *, features: Features = None) -> list[list[float]]:
        """Return how clearly each token's predicted tag beats any other, to find the tokens worth a review.

        Parameters
        ----------
        sentences : iterable of list of str
            The tokens of each sentence.
        features : iterable of list of (dict or list of str), optional
            Each token's features, if the tagger was trained with some.

        Returns
        -------
        list of list of float
            For each sentence, a number from 0.5 to 1 for each token. It is not a calibrated probability.

        Examples
        --------
        >>> tagger = Tagger().fit([["owls", "hunt"]], [["NOUN", "VERB"]])
        >>> seen, unseen = tagger.confidence([["owls", "hunt"], ["mice", "hide"]])
        >>> seen[0] > unseen[0]
        True
        """
        return self._model.confidence(sentences, features)

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """Tag one sentence, as NLTK's taggers do. For many sentences, ``predict`` is quicker.

        Parameters
        ----------
        tokens : list of str
            The tokens of the sentence.

        Returns
        -------
        list of (str, str)
            Each token with its tag.

        Examples
        --------
        >>> Tagger().fit([["owls", "hunt"]], [["NOUN", "VERB"]]).tag(["mice", "hunt"])
        [('mice', 'NOUN'), ('hunt', 'VERB')]
        """
        return self._model.tag(tokens)

    def annotate(self, text: str) -> list[list[raw.Token]]:
        """Split raw text into sentences and tokens, and tag them.

        Parameters
        ----------
        text : str
            Ordinary text of any length. A blank line always ends a sentence.

        Returns
        -------
        list of list of Token
            The tokens of each sentence. A token has ``text``, ``start``, ``end``, ``tag`` and
            ``confidence``, and ``text[token.start:token.end]`` is the token.

        Examples
        --------
        >>> tagger = Tagger().fit([["Owls", "hunt", "."]], [["NOUN", "VERB", "PUNCT"]])
        >>> first, second = tagger.annotate("Owls hunt. Mice hide.")
        >>> [(token.text, token.start, token.tag) for token in second]
        [('Mice', 11, 'NOUN'), ('hide', 16, 'VERB'), ('.', 20, 'PUNCT')]
        """
        return [sentence for passage in raw.tag_text(self._model, text) for sentence in passage.sentences]

    def entities(self, text: str) -> list[raw.Entity]:
        """Find the entities in raw text. The tagger must have learned entity tags, such as B-PER and I-PER.

        Parameters
        ----------
        text : str
            Ordinary text of any length.

        Returns
        -------
        list of Entity
            The entities in order. Each unpacks into ``text, label, start, end``, and also has a
            ``confidence``, which is the lowest among its tokens.

        Examples
        --------
        >>> tagger = Tagger().fit([["Ann", "Lee", "left", "."]], [["B-PER", "I-PER", "O", "O"]])
        >>> [tuple(entity) for entity in tagger.entities("Ann Lee left.")]
        [('Ann Lee', 'PER', 0, 7)]
        """
        if self._model.tag_names and not self._model.finds_entities:
            raise ValueError("This tagger's tags mark no entities, as B-PER and I-PER do. Call annotate.")
        entities: list[raw.Entity] = []
        for passage in raw.tag_text(self._model, text):
            for sentence in passage.sentences:
                entities += passage.entities(sentence)
        return entities

    def score(self, sentences: Sentences, tags: Tags, *, features: Features = None) -> float:
        """Return the accuracy: the share of tokens that get the right tag.

        Parameters
        ----------
        sentences : iterable of list of str
            The tokens of each sentence.
        tags : iterable of list of (str or None)
            The true tag of each token. Tokens with None are not counted.
        features : iterable of list of (dict or list of str), optional
            Each token's features, if the tagger was trained with some.

        Returns
        -------
        float
            The accuracy, from 0 to 1. It counts tokens, also where the tags mark entities.

        Examples
        --------
        >>> tagger = Tagger().fit([["owls", "hunt"]], [["NOUN", "VERB"]])
        >>> tagger.score([["owls", "hunt"]], [["NOUN", "NOUN"]])
        0.5
        """
        return self._model.scores(sentences, tags, features)["accuracy"]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the tagger's parameters, as scikit-learn's ``clone`` and searches ask for them.

        Parameters
        ----------
        deep : bool, default=True
            Makes no difference, since a tagger holds no other estimator.

        Returns
        -------
        dict
            The value of each parameter of the constructor, by name.

        Examples
        --------
        >>> Tagger(max_iter=5).get_params()["max_iter"]
        5
        """
        return {name: getattr(self, name) for name in TaggerSettings._fields}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. ``templates``, ``lexicon`` and ``vectors`` take effect at the next ``fit``.

        Until then, ``vectors`` tells a fitted tagger where its encoder is now, or lets it be downloaded.

        Parameters
        ----------
        **params
            New values for any of the constructor's parameters.

        Returns
        -------
        Tagger
            This tagger.

        Examples
        --------
        >>> Tagger().set_params(max_iter=5)
        Tagger(max_iter=5, random_state=0)
        """
        for name in params:
            if name not in TaggerSettings._fields:
                known_names = ", ".join(TaggerSettings._fields)
                raise ValueError(f"Tagger has no parameter {name!r}. It has {known_names}.")
        self.__dict__.update(params)
        if "vectors" in params:
            self._model.encoder_source = self.vectors
        return self

    def get_metadata_routing(self) -> "sklearn.utils.metadata_routing.MetadataRequest":
        """Tell scikit-learn's searches which keywords to pass on, once metadata routing is enabled.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            A request for ``features``, ``dev`` and ``texts`` in ``fit``, and for ``features`` in ``score``.

        Examples
        --------
        >>> Tagger().get_metadata_routing().score.requests
        {'features': True}
        """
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
        return bool(self._model.tag_names)

    def _as_model(self) -> TaggerModel:
        """Return the tagger's model, after copying the tagger's current parameters into it."""
        self._model.settings = TaggerSettings(**self.get_params())
        return self._model

    @classmethod
    def _around(cls, model: TaggerModel) -> Self:
        """Return a ``Tagger`` that wraps an existing model, such as one that was read from a file."""
        tagger = cls(**model.settings._asdict())
        tagger._model = model
        return tagger
