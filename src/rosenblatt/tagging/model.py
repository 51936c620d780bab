"""The tagger's model: it checks what callers pass, learns from it, and tags."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine.locks import Lock
from rosenblatt.engine.shuffle import permutation
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Progress, Refusal, silent
from rosenblatt.tagging import spans
from rosenblatt.tagging.characters import composed
from rosenblatt.tagging.corpora.reading import Columns, Trained
from rosenblatt.tagging.features import lexicon_file, templates
from rosenblatt.tagging.features.batches import Batch, Features, Sentences, Tags, as_lists, check_aligned
from rosenblatt.tagging.features.lexicon import Lexicon
from rosenblatt.tagging.features.word_vectors import WordVectors
from rosenblatt.tagging.perceptron import corrections
from rosenblatt.tagging.perceptron.frozen import NO_MARGINS, FrozenWeights
from rosenblatt.tagging.perceptron.learning import UNKNOWN, Learner, Pace, TrainingSet
from rosenblatt.tagging.perceptron.nltk_model import NltkModel
from rosenblatt.tagging.scoring import evaluation
from rosenblatt.tagging.splitting import rules as splitting
from rosenblatt.tagging.splitting.learned import Splitter

Array = np.ndarray
Decoder = FrozenWeights | NltkModel
_BATCH_SENTENCES = 4_000
# Costs, for choosing between freezing all features once and freezing each call's features alone.
_FEATURES_A_TOKEN = 100  # freezing this many features takes as long as freezing those of one token
_TOKENS_A_CALL = 50  # the overhead of a call, in tokens


class TaggerSettings(NamedTuple):
    max_iter: int = 15
    templates: Sequence[str] | None = None
    random_state: int = 0
    verbose: bool = False
    lexicon: str | os.PathLike | Mapping[str, str] | None = None
    vectors: str | os.PathLike | None = None

    def check(self) -> None:
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("random_state", self.random_state, 0)

    def read_lexicon(self) -> Lexicon | None:
        if isinstance(self.lexicon, str | os.PathLike):
            return Lexicon(lexicon_file.read(self.lexicon))
        return None if self.lexicon is None else Lexicon(self.lexicon)


@dataclass(eq=False)
class TaggerModel:
    settings: TaggerSettings
    names: list[str] = field(default_factory=list)  # the tags, in order of first appearance
    scheme: str | None = None  # how the tags mark entities, if they do
    templates: list[str] = field(default_factory=list)
    # These three are ordered sets of what training has seen: words, users' features and feature cells.
    words: dict[str, None] = field(default_factory=dict)
    extras: dict[str, None] = field(default_factory=dict)
    cells: dict[str, None] = field(default_factory=dict)
    learner: Learner | None = None  # None in a compact model
    decoder: Decoder | None = None  # made from the learner when first needed
    columns: Columns | None = None  # the layout of the corpus that the command trained on
    epochs: int = 0
    lexicon: Lexicon | None = None
    splitter: Splitter | None = None
    vectors: WordVectors | None = None
    fitted_sentences: int = 0  # how many sentences ``fit`` learned from; 0 if there was only ``partial_fit``
    # The fields from here on are not saved.
    encoder_source: str | os.PathLike | None = None  # where the user says that the encoder is now
    progress: Progress = silent  # shows the encoding of the sentences that are tagged
    notes: Notes = field(default_factory=Notes)
    tagged_since: int = 0  # the tokens tagged since the weights last changed
    lock: Lock = field(default_factory=Lock)  # held while learning, and while the decoder is made

    @property
    def finds_entities(self) -> bool:
        return bool(self.scheme) or spans.are_entity_tags(self.names)

    @property
    def feature_columns(self) -> list[int]:
        return templates.columns_in(self.templates)

    @property
    def trained(self) -> Trained:
        split = self.splitter.split if self.splitter else splitting.by_rules
        return Trained(self.columns, self.names, self.scheme, split)

    def allowed_moves(self) -> Array:
        return spans.allowed_moves(self.names, self.scheme)

    def _first_templates(self, lexicon: Lexicon | None, default: Sequence[str]) -> list[str]:
        chosen = default if self.settings.templates is None else self.settings.templates
        templates.parse(chosen)
        if not lexicon and templates.use_lexicon(chosen):
            raise ValueError("A template looks at the lexicon, but there is none.")
        return templates.with_lexicon(chosen) if lexicon else list(chosen)

    def _batch(
        self, sentences: list, features: Features, chosen: list[str], lexicon: Lexicon | None
    ) -> Batch:
        columns = templates.columns_in(chosen)
        if columns and features is None:
            raise Refusal("needs_feature_columns", columns=list(map(str, columns)))
        batch = Batch.of(sentences, features, len(columns), lexicon)
        if batch.wordless and self.names and not (self.extras and self.words.keys() == {""}):
            raise ValueError("This tagger was trained on words, so every token must be a string.")
        return batch

    def _take_in(
        self, sentences: Sentences, tags: Tags, features: Features, progress: Progress
    ) -> TrainingSet | None:
        """Check a batch, and only then add its tags, words and features. Return None if it has no tag."""
        self.settings.check()
        lexicon = self.lexicon if self.templates else self.settings.read_lexicon()
        chosen = self.templates or self._first_templates(lexicon, templates.DEFAULT)
        sentences = as_lists(sentences)
        gold = as_lists(tags)
        batch = self._batch(sentences, features, chosen, lexicon)
        if batch.wordless and not self.templates:
            chosen = self._first_templates(lexicon, ["bias"])
        check_aligned(sentences, gold, "tags")
        kinds = {*map(type, batch.tokens), *(set(map(type, chain(*gold))) - {type(None)})}
        if not all(issubclass(kind, str) for kind in kinds):
            raise ValueError("Every token and every tag must be a string.")
        if all(tag is None for tag in chain(*gold)):
            return None
        scheme = spans.scheme_of(self._names_with(gold), gold, self.scheme)
        if scheme and self.scheme and self.fitted_sentences:
            scheme = self.scheme
            gold = [spans.respelled(given, self.names, self.scheme) for given in gold]
        else:
            gold = [spans.mended(given, scheme) for given in gold]
        names = self._names_with(gold)
        limits.check(len(names), limits.TAGS, Message("many_tags"))
        numbers = {name: n for n, name in enumerate(names)} | {None: UNKNOWN}
        codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(gold)), np.int32, len(batch.tokens))
        vectors = self.vectors
        if not self.templates and self.settings.vectors is not None:
            vectors = WordVectors.of(self.settings.vectors, batch, progress, self.notes)
        elif vectors:
            vectors.add_to(batch, self.encoder_source, progress, self.notes)
        examples = TrainingSet.of(templates.parse(chosen), batch.views(), batch.ends, batch.extras, codes)
        # The order of these steps leaves a usable tagger wherever Ctrl-C strikes.
        self.__dict__.update(decoder=None, tagged_since=0, templates=chosen, lexicon=lexicon, vectors=vectors)
        self.extras.update(dict.fromkeys(batch.extra_names))
        self.words.update(dict.fromkeys(map(composed, dict.fromkeys(batch.tokens))))
        self.cells.update(dict.fromkeys(chain(*batch.cells)))
        self.__dict__.update(names=names, scheme=scheme, learner=self.learner or Learner.blank())
        return examples

    def _names_with(self, gold: list) -> list[str]:
        return [str(name) for name in dict.fromkeys(chain(self.names, *gold)) if name is not None]

    def fit(
        self, sentences: Sentences, tags: Tags, features: Features, dev: Sequence | None, progress: Progress
    ) -> None:
        """Train for ``max_iter`` shuffled epochs, and keep the last one, or the best one on ``dev``."""
        if dev is not None and len(dev) != (2 if features is None else 3):
            raise ValueError("dev must be (sentences, tags), and with features (sentences, tags, features).")
        dev = dev and list(map(as_lists, dev))
        epochs = self.settings.max_iter
        seed = self.settings.random_state
        best_merit = -1.0
        examples = self._take_in(sentences, tags, features, progress)
        if examples is None or (learner := self.learner) is None:
            raise ValueError("There are no tokens to learn from.")
        examples, count, allowed = learner.numbered(examples), len(examples.bounds) - 1, self.allowed_moves()
        if dev and self.vectors:  # encode it once, with progress; the encoder remembers it for every epoch
            self.vectors.add_to(Batch.of(dev[0], None, 0, None), None, progress, self.notes)
        with progress(Message("tagger_title"), epochs) as show:

            def show_share(done: int) -> None:
                show(epoch - 1 + done / count, Message("tagger_epoch", epoch=epoch, epochs=epochs))

            for epoch in range(1, epochs + 1):
                order = permutation(count, seed, epoch - 1)
                wrong = learner.visit(examples, order, allowed, seed, Pace(), show_share)
                share = wrong / len(examples.gold)
                self.decoder = None
                status = Message("tagger_updated", epoch=epoch, epochs=epochs, share=share)
                if dev:
                    if (merit := self.merit(*dev)) >= best_merit:
                        best_merit = merit
                        best_epoch = epoch
                        best_mean = learner.mean()
                    status = Message("tagger_dev", status=status, merit=merit, best=best_epoch)
                show(epoch, status)
        self.epochs, (entries, moves) = (best_epoch, best_mean) if dev else (epochs, learner.mean())
        # Later batches start a new average from here. In the old one they would be too few to count.
        self.learner = Learner(entries, moves, np.zeros(moves.shape), 0)
        self.decoder = None
        self.fitted_sentences = count
        self.ready()

    def partial_fit(self, sentences: Sentences, tags: Tags, features: Features = None) -> None:
        """Make one pass in the order given. After ``fit``, corrections.py keeps that from doing harm."""
        if self.names and self.learner is None:
            raise Refusal("cannot_go_on")
        with self.lock:
            examples = self._take_in(sentences, tags, features, silent)
            if examples is None or (learner := self.learner) is None:
                return
            order = np.arange(len(examples.bounds) - 1, dtype=np.uint32)
            allowed = self.allowed_moves()
            pace = Pace(rate=corrections.rate(learner.steps + len(order), self.fitted_sentences))
            learner.visit(learner.numbered(examples), order, allowed, self.settings.random_state, pace)
            if self.fitted_sentences and len(order) <= corrections.MOST_SENTENCES:
                corrections.insist(learner, examples, allowed, templates.parse(self.templates))
            self.epochs += 1

    def scores(self, sentences: Sentences, tags: Tags, features: Features = None) -> dict[str, Any]:
        check_aligned(words := as_lists(sentences), gold := as_lists(tags), "tags")
        return evaluation.evaluate(words, gold, self.predict(words, features), None)

    def merit(self, sentences: Sentences, tags: Tags, features: Features = None) -> float:
        """Return the entities' F1 if the tags mark entities, and otherwise the accuracy."""
        scores = self.scores(sentences, tags, features)
        return scores["accuracy"] if scores["f1"] is None else scores["f1"]

    def _freeze(self, keys: Array | None = None) -> FrozenWeights:
        if self.learner is None:
            raise ValueError("This Tagger is not fitted yet. Call fit first.")
        self.learner.make_room(len(self.names))
        return FrozenWeights(templates.parse(self.templates), *self.learner.mean(keys), self.allowed_moves())

    def ready(self) -> Decoder:
        """Return the decoder, making it if need be. A decoder never changes, so threads can share it."""
        with self.lock:
            self.decoder = self.decoder or self._freeze()
            return self.decoder

    def _decoder_for(self, batch: Batch) -> Decoder:
        """Between the steps of a stream, freeze only this batch's features, which gives the same tags."""
        with self.lock:
            if self.decoder is None and self.learner:
                self.tagged_since += len(batch.tokens) + _TOKENS_A_CALL
                if self.tagged_since * _FEATURES_A_TOKEN < self.learner.feature_count:
                    parsed = templates.parse(self.templates)
                    keys = TrainingSet.of(
                        parsed, batch.views(), batch.ends, batch.extras, batch.ends
                    ).features
                    return self._freeze(np.unique(keys))
            return self.ready()

    def knows(self, word: str) -> bool:
        """Return True if the word occurred in training."""
        if isinstance(self.decoder, NltkModel):
            return self.decoder.knows(word)
        return composed(word) in self.words

    def check_needs_only_words(self) -> None:
        if self.feature_columns:
            raise Refusal("needs_feature_columns", columns=list(map(str, self.feature_columns)))
        if self.extras:
            raise Refusal("needs_own_features")

    def decoded(
        self, sentences: Sentences, features: Features, with_confidence: bool
    ) -> Iterator[tuple[Batch, list[str], list[float]]]:
        """Yield the sentences in batches, each with its tokens' tags and, if wanted, their confidences."""
        if not self.names:
            self.ready()
        sentences = iter(sentences)
        features = None if features is None else iter(features)
        while True:
            some = as_lists(islice(sentences, _BATCH_SENTENCES))
            their_features = features and list(islice(features, _BATCH_SENTENCES))
            if not (some or their_features):
                return
            batch = self._batch(some, their_features, self.templates, self.lexicon)
            if features is None and batch.tokens and not batch.wordless:
                self.check_needs_only_words()
            if self.vectors:
                self.vectors.add_to(batch, self.encoder_source, self.progress, self.notes)
            margins = np.empty(len(batch.tokens), np.float32) if with_confidence else NO_MARGINS
            path = (decoder := self._decoder_for(batch)).decode(batch, margins)
            confidence = 1 / (1 + np.exp(-margins.clip(0).astype(float) / decoder.scale))
            yield batch, np.array(self.names, object)[path].tolist(), confidence.tolist()

    def predict(self, sentences: Sentences, features: Features = None) -> list[list[str]]:
        batches = self.decoded(sentences, features, with_confidence=False)
        return list(chain.from_iterable(batch.by_sentence(tags) for batch, tags, _ in batches))

    def confidence(self, sentences: Sentences, features: Features = None) -> list[list[float]]:
        batches = self.decoded(sentences, features, with_confidence=True)
        return list(chain.from_iterable(batch.by_sentence(values) for batch, _, values in batches))

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """Tag one sentence. A plain list of words skips the checks, which take as long as the tagging."""
        decoder = self.decoder
        plain = not (self.extras or self.cells or self.lexicon or self.vectors)
        if decoder and plain and type(tokens) is list and len(tokens) <= limits.SENTENCE_TOKENS:
            path = decoder.decode(Batch(tokens, np.array([len(tokens)]), len(tokens)))
            return list(zip(tokens, map(self.names.__getitem__, path.tolist())))
        (tokens,) = as_lists([tokens])
        return list(zip(tokens, self.predict([tokens])[0]))
