"""``tagger evaluate`` and ``tagger score``. The results are the dicts that ``--json`` prints."""

from itertools import chain, repeat, zip_longest

from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.tagging import raw, spans
from rosenblatt.tagging.api.loading import SavedTagger, load, read_for
from rosenblatt.tagging.corpora import reading
from rosenblatt.tagging.corpora.corpus import JsonCorpus, TaggedSentence
from rosenblatt.tagging.corpora.opening import open_corpus
from rosenblatt.tagging.corpora.options import CorpusOptions, ReadingHints
from rosenblatt.tagging.corpora.reading import Corpus
from rosenblatt.tagging.scoring import alignment, evaluation
from rosenblatt.tagging.splitting.learned import WrittenSentence


def _write_errors(path: str, corpus: Corpus, predictions: list[list[str]]) -> None:
    """Write the sentences that have a wrong tag, with the true and the predicted tag beside each token."""
    sentences = zip(corpus.sentences, corpus.tags, predictions)
    with destinations.replacing(path) as file:
        for number, (tokens, true_tags, predicted_tags) in enumerate(sentences, 1):
            # A token whose true tag is not known counts as right.
            shown_tags = [true or predicted for true, predicted in zip(true_tags, predicted_tags)]
            if shown_tags == predicted_tags:
                continue
            wrong_tokens = [str(n + 1) for n in range(len(tokens)) if shown_tags[n] != predicted_tags[n]]
            lines = [f"# sentence = {number}", f"# wrong_tokens = {' '.join(wrong_tokens)}"]
            lines += map("\t".join, zip(tokens, shown_tags, predicted_tags))
            text = "\n".join(lines) + "\n\n"
            file.write(text.encode())


def evaluate(
    saved: SavedTagger,
    path: str,
    options: CorpusOptions,
    strict: bool,
    errors_path: str | None,
    reporter: Reporter,
) -> dict:
    """Tag the corpus at ``path`` with a saved tagger, and return the scores against the corpus's own tags.

    ``strict`` counts only well-formed entities. The sentences with a wrong tag go to any ``errors_path``.
    """
    destinations.check_targets([errors_path], [saved.path, *reading.files_in([path])])
    model = load(saved, reporter)
    corpus = read_for(model, path, options, reporter)
    predictions = model.predict(corpus.sentences, corpus.features)
    scores = evaluation.evaluate(corpus.sentences, corpus.tags, predictions, model.knows, strict)
    reporter.show_notes()
    if errors_path:
        _write_errors(errors_path, corpus, predictions)
    return scores


def _tokens_spell_text(sentence: WrittenSentence) -> bool:
    """Return True if a sentence's tokens have the same characters as its text, apart from white space."""
    joined_tokens = "".join(sentence.tokens)
    return "".join(joined_tokens.split()) == "".join(sentence.text.split())


def evaluate_raw(
    saved: SavedTagger, path: str, options: CorpusOptions, strict: bool, reporter: Reporter
) -> dict:
    """Join a corpus's "# text" lines, split and tag that text, and score both the splitting and the tags."""
    model = load(saved, reporter)
    corpus = read_for(model, path, options, reporter, with_text=True)
    strict_scheme = model.scheme if strict else None

    true = alignment.TextPositions()
    pieces = []
    for number, (written, tags) in enumerate(zip(corpus.written, corpus.tags), 1):
        if written is None or not _tokens_spell_text(written):
            raise Refusal("no_text_line", file=path, sentence=number)
        true.add_sentence(written.tokens, written.word_counts, tags, strict_scheme)
        gap = "\n\n" if written.opens_paragraph else " "
        pieces += [gap, written.text]

    predicted = alignment.TextPositions()
    for passage in raw.tag_text(model, "".join(pieces)):
        for sentence in passage.sentences:
            tokens = [token.text for token in sentence]
            predicted.add_sentence(tokens, repeat(1), [token.tag for token in sentence], strict_scheme)
    splitting = "learned" if model.splitter else "rules"
    return {"splitting": splitting, **alignment.scores(true, predicted, model.finds_entities)}


def score_one_file(path: str, options: CorpusOptions, strict: bool, reporter: Reporter) -> dict:
    """Score a file whose last two columns are the true and the predicted tags, as conlleval takes it."""
    corpus = open_corpus(path, options, ReadingHints(), reporter.notes)
    if isinstance(corpus, JsonCorpus) or corpus.file.format.kind != "columns" or corpus.file.format.width < 2:
        raise Refusal("no_two_tag_columns", file=corpus.name)
    file = corpus.file
    predicted_column = file.format.width - 1
    true_column = corpus.tag_column if options.column else predicted_column - 1

    sentences = [sentence for sentence in file.sentences() if sentence.rows]
    tokens = [sentence.column(0) for sentence in sentences]
    true_cells = [file.tags(sentence, true_column) for sentence in sentences]
    true_tags = [
        sentence.tags for sentence in reading.with_unknown_tags(map(TaggedSentence, tokens, true_cells))
    ]
    predicted_tags = [file.tags(sentence, predicted_column) for sentence in sentences]

    # Without this check, a file of tokens and tags would be scored as if its tokens were the true tags.
    true_names = set(filter(None, chain(*true_tags)))
    have_common_tag = not true_names.isdisjoint(chain(*predicted_tags))
    both_hold_tags = have_common_tag or spans.are_entity_tags(true_names)
    if true_column == predicted_column or not both_hold_tags:
        raise Refusal("no_two_tag_columns", file=file.name)

    reporter.notes.add("two_tag_columns", true=true_column + 1, predicted=predicted_column + 1)
    reading.warn_of_stray_tags(true_tags, file.name, reporter.notes)
    reporter.show_notes()
    return evaluation.evaluate(tokens, true_tags, predicted_tags, strict=strict)


def score_two_files(
    true_path: str, predicted_path: str, options: CorpusOptions, strict: bool, reporter: Reporter
) -> dict:
    """Score the tags in one corpus file against the true ones in another, which has the same sentences."""
    true = reading.read([true_path], options, ReadingHints(), reporter.notes)
    # The column flags are for the first file. The second is read alike only if it has the same layout.
    without_columns = options._replace(column=None, token_column=None)
    predicted = reading.read([predicted_path], without_columns, ReadingHints(true.layout), reporter.notes)
    reporter.show_notes()

    lengths = zip_longest(map(len, true.tags), map(len, predicted.tags), fillvalue=0)
    for number, (true_length, predicted_length) in enumerate(lengths, 1):
        if true_length != predicted_length:
            raise Refusal(
                "other_length",
                sentence=number,
                tokens=true_length,
                file=true_path,
                found=predicted_length,
                other=predicted_path,
            )
    predicted_tags = [[tag or "_" for tag in tags] for tags in predicted.tags]
    return evaluation.evaluate(true.sentences, true.tags, predicted_tags, strict=strict)
