"""The tagger's model: it checks what callers pass, learns from it, and tags."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.locks import Lock
from rosenblatt.engine.shuffle import permutation
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Progress, Refusal, silent
from rosenblatt.tagging import spans
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.corpora.options import CorpusLayout, ReadingHints
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import Features, Sentences, Tags, TokenBatch, as_lists, check_aligned
from rosenblatt.tagging.features.lexicon import Lexicon
from rosenblatt.tagging.features.word_vectors import WordVectors
from rosenblatt.tagging.perceptron import corrections, nltk_model
from rosenblatt.tagging.perceptron.frozen import NO_MARGINS, FrozenDecoder
from rosenblatt.tagging.perceptron.learning import SequenceLearner, UpdateSettings
from rosenblatt.tagging.perceptron.nltk_model import NltkDecoder
from rosenblatt.tagging.perceptron.pool import FeatureWeights
from rosenblatt.tagging.perceptron.training_set import UNKNOWN_TAG, TrainingSet
from rosenblatt.tagging.scoring import evaluation
from rosenblatt.tagging.settings import TaggerSettings
from rosenblatt.tagging.splitting.learned import LearnedSplitter
from rosenblatt.tagging.splitting.rules import split_by_rules
from rosenblatt.tagging.splitting.split import Split

Array = np.ndarray
Decoder = FrozenDecoder | NltkDecoder

_SENTENCES_PER_BATCH = 4_000  # tagging takes this many at a time, which bounds its memory
# Costs, for choosing between freezing all features once and freezing each call's features alone.
_FEATURES_PER_TOKEN = 100  # freezing this many features takes as long as freezing those of one token
_TOKENS_PER_CALL = 50  # the overhead of a call, in tokens


class TaggedBatch(NamedTuple):
    """A batch of sentences with the tagger's answers, as flat lists with an item for each token."""

    batch: TokenBatch
    tags: list[str]
    confidences: list[float]  # empty unless they were asked for


def _check_strings(tokens: list, tags: list) -> None:
    """Raise ValueError unless every token is a string, and every sentence's tags are strings or None."""
    token_types = set(map(type, tokens))
    tag_types = set(map(type, chain(*tags))) - {type(None)}
    if not all(issubclass(kind, str) for kind in token_types | tag_types):
        raise ValueError("Every token and every tag must be a string.")


def _tag_numbers(tags: list, tag_names: list[str], token_count: int) -> Array:
    """Return the position in ``tag_names`` of each token's tag, as one flat array. None is UNKNOWN_TAG."""
    number_of: dict[str | None, int] = {name: number for number, name in enumerate(tag_names)}
    number_of[None] = UNKNOWN_TAG
    return np.fromiter(map(number_of.__getitem__, chain.from_iterable(tags)), np.int32, token_count)


@dataclass(eq=False)
class TaggerModel:
    """All that a tagger has learned. The class ``Tagger``, the commands and the service work through it."""

    settings: TaggerSettings
    tag_names: list[str] = field(default_factory=list)  # in order of first appearance; empty until trained
    scheme: str | None = None  # how the tags mark entities, such as "IOB2", if they do
    templates: list[str] = field(default_factory=list)
    # These three are ordered sets of what training has seen: words, callers' features and feature cells.
    words: dict[str, None] = field(default_factory=dict)
    extra_names: dict[str, None] = field(default_factory=dict)
    cells: dict[str, None] = field(default_factory=dict)
    learner: SequenceLearner | None = None  # None in a compact model, and in one from NLTK
    decoder: Decoder | None = None  # made from the learner when first needed
    layout: CorpusLayout | None = None  # of the corpus that the command trained on
    epochs: int = 0
    lexicon: Lexicon | None = None
    splitter: LearnedSplitter | None = None
    vectors: WordVectors | None = None
    fitted_sentences: int = 0  # how many sentences ``fit`` learned from; 0 if there was only ``partial_fit``

    # The fields from here on are not saved.
    encoder_source: str | os.PathLike | None = None  # where the user says that the encoder is now
    progress: Progress = silent  # shows the encoding of the sentences that are tagged
    notes: Notes = field(default_factory=Notes)
    tokens_since_update: int = 0  # how many have been tagged since the weights last changed
    lock: Lock = field(default_factory=Lock)  # held while learning, and while the decoder is made

    @classmethod
    def from_nltk(cls, folder: str | os.PathLike, lang: str) -> "TaggerModel":
        """Return a model with the weights that NLTK's tagger for a language, such as eng, has in a folder."""
        decoder = nltk_model.read(folder, lang)
        return cls(TaggerSettings(), decoder.tag_names, decoder=decoder)

    @property
    def finds_entities(self) -> bool:
        return bool(self.scheme) or spans.are_entity_tags(self.tag_names)

    @property
    def feature_columns(self) -> list[int]:
        """The numbers, from 1, of the corpus columns that the tagger needs beside the words."""
        return templates.columns_in(self.templates)

    @property
    def reading_hints(self) -> ReadingHints:
        """What a corpus reader needs in order to read another file as the training corpus was read."""
        return ReadingHints(self.layout, self.tag_names, self.scheme, self.split)

    def allowed_transitions(self) -> Array:
        return spans.allowed_transitions(self.tag_names, self.scheme)

    def knows(self, word: str) -> bool:
        """Return True if the word occurred in training."""
        if isinstance(self.decoder, NltkDecoder):
            return self.decoder.knows(word)
        return composed(word) in self.words

    def check_needs_only_words(self) -> None:
        """Raise a Refusal if this tagger cannot tag bare words, since it was trained with other features."""
        if self.feature_columns:
            raise Refusal("needs_feature_columns", columns=list(map(str, self.feature_columns)))
        if self.extra_names:
            raise Refusal("needs_own_features")

    # Learning

    def fit(
        self, sentences: Sentences, tags: Tags, features: Features, dev: Sequence | None, progress: Progress
    ) -> None:
        """Train a new model for ``max_iter`` shuffled epochs, and keep the last one or the best on ``dev``.

        ``dev`` is None, (sentences, tags), or with features (sentences, tags, features).
        """
        if dev is not None:
            expected_parts = 2 if features is None else 3
            if len(dev) != expected_parts:
                raise ValueError(
                    "dev must be (sentences, tags), and with features (sentences, tags, features)."
                )
            dev = list(map(as_lists, dev))
        data = self._prepare_training(sentences, tags, features, progress)
        if data is None or self.learner is None:
            raise ValueError("There are no tokens to learn from.")
        data = self.learner.numbered(data)
        if dev and self.vectors:  # encode it once, with progress; the encoder remembers it for every epoch
            self.vectors.add_to(TokenBatch.of(dev[0]), None, progress, self.notes)

        self.epochs, weights, transitions = self._run_epochs(self.learner, data, dev, progress)
        # Later batches start a new average from here. In the old one they would be too few to count.
        self.learner = SequenceLearner(weights, transitions, np.zeros(transitions.shape), steps=0)
        self.decoder = None
        self.fitted_sentences = data.sentence_count
        self.ready_decoder()

    def _run_epochs(
        self, learner: SequenceLearner, data: TrainingSet, dev: Sequence | None, progress: Progress
    ) -> tuple[int, FeatureWeights, Array]:
        """Train for ``max_iter`` epochs. Return the best epoch's number, averaged weights and transitions.

        The best epoch is the one that scores highest on ``dev``, or the last one if ``dev`` is None.
        """
        epochs = self.settings.max_iter
        seed = self.settings.random_state
        allowed = self.allowed_transitions()
        best_score = -1.0
        with progress(Message("tagger_title"), epochs) as show:

            def show_sentences_done(count: int) -> None:
                epochs_done = epoch - 1 + count / data.sentence_count
                show(epochs_done, Message("tagger_epoch", epoch=epoch, epochs=epochs))

            for epoch in range(1, epochs + 1):
                order = permutation(data.sentence_count, seed, epoch - 1)
                mistakes = learner.learn(data, order, allowed, seed, UpdateSettings(), show_sentences_done)
                self.decoder = None
                wrong_share = mistakes / len(data.true_tags)
                status = Message("tagger_updated", epoch=epoch, epochs=epochs, share=wrong_share)
                if dev:
                    score = self.main_score(*dev)
                    if score >= best_score:
                        best_score = score
                        best_epoch = epoch
                        best_average = learner.averaged()
                    status = Message("tagger_dev", status=status, merit=score, best=best_epoch)
                show(epoch, status)
        if dev:
            return best_epoch, *best_average
        return epochs, *learner.averaged()

    def partial_fit(self, sentences: Sentences, tags: Tags, features: Features = None) -> None:
        """Make one training pass in the order given. After ``fit``, learn a small batch as corrections."""
        if self.tag_names and self.learner is None:
            raise Refusal("cannot_go_on")
        with self.lock:
            data = self._prepare_training(sentences, tags, features, silent)
            learner = self.learner
            if data is None or learner is None:
                return
            order = np.arange(data.sentence_count, dtype=np.uint32)
            allowed = self.allowed_transitions()
            seed = self.settings.random_state
            rate = corrections.learning_rate(learner.steps + data.sentence_count, self.fitted_sentences)
            learner.learn(learner.numbered(data), order, allowed, seed, UpdateSettings(rate=rate))
            if self.fitted_sentences and data.sentence_count <= corrections.MOST_SENTENCES:
                corrections.learn_corrections(learner, data, allowed, templates.parse(self.templates))
            self.epochs += 1

    def _prepare_training(
        self, sentences: Sentences, tags: Tags, features: Features, progress: Progress
    ) -> TrainingSet | None:
        """Check a training batch, add its new tags and words to the model, and return it as flat arrays.

        A batch that is refused leaves the model unchanged. So does one without any tag, which gives None.
        The first batch also settles the model's templates, lexicon and word vectors.
        """
        self.settings.check()
        is_first_batch = not self.templates
        if is_first_batch:
            lexicon = self.settings.read_lexicon()
            chosen = self.settings.initial_templates(templates.DEFAULT, bool(lexicon))
        else:
            lexicon = self.lexicon
            chosen = self.templates
        sentences = as_lists(sentences)
        tags = as_lists(tags)
        batch = self._batch_of(sentences, features, chosen, lexicon)
        if is_first_batch and batch.wordless:
            chosen = self.settings.initial_templates(["bias"], bool(lexicon))
        check_aligned(sentences, tags, "tags")
        _check_strings(batch.tokens, tags)
        if all(tag is None for tag in chain(*tags)):
            return None

        scheme, tags = self._in_one_scheme(tags)
        tag_names = self._tag_names_with(tags)
        limits.check(len(tag_names), limits.TAGS, Message("many_tags"))
        vectors = self.vectors
        if is_first_batch and self.settings.vectors is not None:
            vectors = WordVectors.fit(self.settings.vectors, batch, progress, self.notes)
        elif vectors:
            vectors.add_to(batch, self.encoder_source, progress, self.notes)
        true_tags = _tag_numbers(tags, tag_names, len(batch.tokens))
        data = TrainingSet.of(templates.parse(chosen), batch.views(), batch.ends, batch.extras, true_tags)

        # These steps, in this order, leave a usable tagger wherever Ctrl-C strikes.
        self.__dict__.update(
            decoder=None, tokens_since_update=0, templates=chosen, lexicon=lexicon, vectors=vectors
        )
        self.extra_names.update(dict.fromkeys(batch.extra_names))
        distinct_words = dict.fromkeys(batch.tokens)
        self.words.update(dict.fromkeys(map(composed, distinct_words)))
        self.cells.update(dict.fromkeys(chain(*batch.cells)))
        learner = self.learner or SequenceLearner.blank()
        self.__dict__.update(tag_names=tag_names, scheme=scheme, learner=learner)
        return data

    def _in_one_scheme(self, tags: list) -> tuple[str | None, list]:
        """Return the entity scheme that the model has after learning ``tags``, and the tags written in it.

        A fitted model keeps its scheme, whichever scheme a correction uses.
        """
        scheme = spans.scheme_of(self._tag_names_with(tags), tags, self.scheme)
        if scheme and self.scheme and self.fitted_sentences:
            return self.scheme, [spans.respelled(sentence, self.tag_names, self.scheme) for sentence in tags]
        return scheme, [spans.well_formed(sentence, scheme) for sentence in tags]

    def _tag_names_with(self, tags: list) -> list[str]:
        """Return the model's tag names, followed by the new ones among the sentences' ``tags``."""
        distinct = dict.fromkeys(chain(self.tag_names, *tags))
        return [str(name) for name in distinct if name is not None]

    def _batch_of(
        self, sentences: list, features: Features, chosen_templates: list[str], lexicon: Lexicon | None
    ) -> TokenBatch:
        """Return the sentences as one batch, after checking that they have what the templates look at."""
        columns = templates.columns_in(chosen_templates)
        if columns and features is None:
            raise Refusal("needs_feature_columns", columns=list(map(str, columns)))
        batch = TokenBatch.of(sentences, features, len(columns), lexicon)
        if batch.wordless and self.tag_names:
            was_trained_wordless = bool(self.extra_names) and self.words.keys() == {""}
            if not was_trained_wordless:
                raise ValueError("This tagger was trained on words, so every token must be a string.")
        return batch

    # Tagging

    def ready_decoder(self) -> Decoder:
        """Return the decoder that tags with the current weights, after making it if training changed them."""
        with self.lock:
            if self.decoder is None:
                self.decoder = self._freeze()
            return self.decoder

    def _freeze(self, keys: Array | None = None) -> FrozenDecoder:
        """Return a read-only decoder for tagging, built from the learner's current averaged weights.

        With ``keys``, it holds only the features that have those hashed keys, and so is quicker to build.
        """
        if self.learner is None:
            raise ValueError("This Tagger is not fitted yet. Call fit first.")
        self.learner.grow(len(self.tag_names))
        weights, transitions = self.learner.averaged(keys)
        return FrozenDecoder(
            templates.parse(self.templates), weights, transitions, self.allowed_transitions()
        )

    def _decoder_for(self, batch: TokenBatch) -> Decoder:
        """Return a decoder with the current weights, which can tag at least this batch.

        Building one for all features is slow, and is wasted if training goes on after a few tokens. So until
        enough has been tagged since the last update, a small one is built for this batch's features. Its tags
        are the same.
        """
        with self.lock:
            if self.decoder is None and self.learner:
                self.tokens_since_update += len(batch.tokens) + _TOKENS_PER_CALL
                if self.tokens_since_update * _FEATURES_PER_TOKEN < self.learner.feature_count:
                    template_table = templates.parse(self.templates)
                    no_tags = np.zeros(0, np.int32)
                    data = TrainingSet.of(template_table, batch.views(), batch.ends, batch.extras, no_tags)
                    return self._freeze(np.unique(data.features))
            return self.ready_decoder()

    def tag_in_batches(
        self, sentences: Sentences, features: Features = None, with_confidence: bool = False
    ) -> Iterator[TaggedBatch]:
        """Tag any number of sentences, and yield the results a few thousand sentences at a time."""
        if not self.tag_names:
            self.ready_decoder()  # raises the error that the tagger is not fitted
        sentences = iter(sentences)
        if features is not None:
            features = iter(features)
        while True:
            next_sentences = as_lists(islice(sentences, _SENTENCES_PER_BATCH))
            next_features = None if features is None else list(islice(features, _SENTENCES_PER_BATCH))
            if not next_sentences and not next_features:
                return
            batch = self._batch_of(next_sentences, next_features, self.templates, self.lexicon)
            if features is None and batch.tokens and not batch.wordless:
                self.check_needs_only_words()
            yield self._tag_batch(batch, with_confidence)

    def _tag_batch(self, batch: TokenBatch, with_confidence: bool) -> TaggedBatch:
        """Find the best tag for each token of one batch and, if wanted, the confidence in that tag."""
        if self.vectors:
            self.vectors.add_to(batch, self.encoder_source, self.progress, self.notes)
        decoder = self._decoder_for(batch)
        margins = np.empty(len(batch.tokens), np.float32) if with_confidence else NO_MARGINS
        tag_numbers = decoder.decode(batch, margins)
        tags = np.array(self.tag_names, object)[tag_numbers]
        # A margin is the best tag's lead in score. The sigmoid maps it to a confidence from 0.5 to 1.
        scaled_margins = margins.clip(0).astype(float) / decoder.margin_scale
        confidences = 1 / (1 + np.exp(-scaled_margins))
        return TaggedBatch(batch, tags.tolist(), confidences.tolist())

    def predict(self, sentences: Sentences, features: Features = None) -> list[list[str]]:
        """Return a list of predicted tags for each sentence."""
        tags = []
        for tagged in self.tag_in_batches(sentences, features):
            tags += tagged.batch.by_sentence(tagged.tags)
        return tags

    def confidence(self, sentences: Sentences, features: Features = None) -> list[list[float]]:
        """Return, for each sentence, the confidence in each token's predicted tag, from 0.5 to 1."""
        confidences = []
        for tagged in self.tag_in_batches(sentences, features, with_confidence=True):
            confidences += tagged.batch.by_sentence(tagged.confidences)
        return confidences

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """Tag one sentence, and return its (token, tag) pairs."""
        decoder = self.decoder
        needs_only_spelling = not (self.extra_names or self.cells or self.lexicon or self.vectors)
        if decoder and needs_only_spelling and type(tokens) is list and len(tokens) <= limits.SENTENCE_TOKENS:
            # A plain list of words skips the checks of ``predict``, which take as long as the tagging.
            tag_numbers = decoder.decode_sentence(tokens).tolist()
            return list(zip(tokens, map(self.tag_names.__getitem__, tag_numbers)))
        (tokens,) = as_lists([tokens])
        (tags,) = self.predict([tokens])
        return list(zip(tokens, tags))

    def split(self, text: str) -> Split:
        """Split raw text into tokens and sentences: as the training corpus taught, or else by rules."""
        if self.splitter:
            return self.splitter.split(text)
        return split_by_rules(text)

    # Scoring

    def scores(self, sentences: Sentences, tags: Tags, features: Features = None) -> dict[str, Any]:
        """Tag the sentences, and return the accuracy and the other scores against their true ``tags``."""
        sentences = as_lists(sentences)
        tags = as_lists(tags)
        check_aligned(sentences, tags, "tags")
        return evaluation.evaluate(sentences, tags, self.predict(sentences, features))

    def main_score(self, sentences: Sentences, tags: Tags, features: Features = None) -> float:
        """Return the score that picks the best epoch: entity F1 if the tags mark entities, else accuracy."""
        scores = self.scores(sentences, tags, features)
        return scores["accuracy"] if scores["f1"] is None else scores["f1"]
