"""The commands under ``rosenblatt tagger``."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, Texts, option
from rosenblatt.messages import Refusal

if TYPE_CHECKING:
    from rosenblatt.api.reporter import Reporter
    from rosenblatt.tagging.corpora import CorpusOptions

app = typer.Typer(**flags.APP_SETTINGS)
CorpusPath = Annotated[
    str, Argument(metavar="CORPUS", help="CoNLL-U, a token and its tag on each line, or word/TAG.")
]
Output = Annotated[str, option("-o", "--output", value="MODEL", help="Save the model here.")]
Strict = Annotated[bool, option("--strict", help="Count well-formed spans only, unlike conlleval.")]


def _corpus_options(
    column: Annotated[Text, option(value="upos|xpos|N", help="The column of tags.")] = None,
    token_column: Annotated[Text, option(value="N", help="The column of tokens.")] = None,
    format: Annotated[Text, option(value="KIND", help="conllu, columns, slash, rows or text.")] = None,
    encoding: flags.Encoding = None,
) -> "CorpusOptions":
    from rosenblatt.tagging.corpora import CorpusOptions

    return CorpusOptions(column, token_column, format, encoding)


def _reporter() -> "Reporter":
    from rosenblatt.api.reporter import Reporter

    return Reporter(None, verbose=True)


reads_corpus = flags.group("options", _corpus_options)


@app.callback()
def _start() -> None:
    """Tag each token of a text: parts of speech, entities, and the like.

    \b
    Example:
      rosenblatt tagger train train.conllu -o pos.model
    """


@app.command()
@reads_corpus
def train(
    corpus: Annotated[list[str], Argument(metavar="CORPUS...", help="Tagged files, or folders of them.")],
    options: "CorpusOptions",
    target: Output,
    feature_column: Annotated[
        Texts, option(value="N", help="Also look at this column, around each token. May be repeated.")
    ] = None,
    lexicon: Annotated[Text, option(value="FILE", help="Words or phrases, with a class each.")] = None,
    dev: Annotated[Text, option(value="CORPUS", help="Keep the epoch that does best on this.")] = None,
    epochs: Annotated[
        int | None, option(value="N", min=1, help="Passes. Default: 15, or 5 with --from.")
    ] = None,
    seed: Annotated[
        int | None,
        option(value="N", min=0, max=2**32 - 1, help="Seeds all that is random. Default: 0, or the model's."),
    ] = None,
    base: flags.From = None,
    compact: Annotated[bool, option("--compact", help="Drop the training state, for a small file.")] = False,
    json: flags.Json = False,
) -> None:
    """Learn a tagger from a corpus.

    \b
    Example:
      rosenblatt tagger train train.conllu --dev dev.conllu --column xpos -o xpos.model
    """
    from rosenblatt.api import tagging
    from rosenblatt.formats.writers import destinations
    from rosenblatt.model import storage
    from rosenblatt.views.tagging import learned

    destinations.check_targets([target], [*tagging.corpora.files_in(corpus), dev, lexicon])
    job = tagging.Job(corpus, options, dev, base, epochs, seed, feature_column or [], lexicon)
    model, counts = tagging.train(job, _reporter())
    storage.write(model, target, compact)
    output.show_either(json, counts, learned(counts, dev))
    output.tell_written(target)


@app.command()
@reads_corpus
def tag(
    model: flags.ModelPath,
    text: Annotated[str, Argument(metavar="INPUT", help="A corpus or a text; - for standard input.")],
    options: "CorpusOptions",
    target: Annotated[Text, option("-o", "--output", value="FILE", help="Write here.")] = None,
    raw: Annotated[bool, option("--raw", help="Split plain text into tokens, and write CoNLL-U.")] = False,
    confidence: Annotated[bool, option("--confidence", help="Add each tag's confidence.")] = False,
    json: Annotated[bool, option("--json", help="Write JSON Lines, a sentence a line.")] = False,
) -> None:
    """Tag a file. A corpus comes back with its column of tags rewritten; text, as tokens and tags.

    \b
    Example:
      echo "Owls hunt at night." | rosenblatt tagger tag pos.model - --raw
    """
    from rosenblatt.api import tagged_files
    from rosenblatt.formats.writers import destinations

    destinations.check_targets([target], [model, text])
    tag_file = tagged_files.of_raw if raw else tagged_files.of_tokens
    tagged = tag_file(model, text, options, confidence, json, _reporter())
    with output.stream(target, encoding=tagged.encoding) as write:
        for piece in tagged.texts:
            write(piece)


@app.command()
@reads_corpus
def evaluate(
    model: flags.ModelPath,
    corpus: CorpusPath,
    options: "CorpusOptions",
    strict: Strict = False,
    raw: Annotated[bool, option("--raw", help="Also score how the corpus's text lines are split.")] = False,
    errors: Annotated[Text, option(value="FILE", help="Write the sentences that have a wrong tag.")] = None,
    json: flags.Json = False,
) -> None:
    """Score a tagger on a corpus.

    \b
    Example:
      rosenblatt tagger evaluate pos.model test.conllu
    """
    from rosenblatt.api import tagging
    from rosenblatt.views.tagging import raw_scores, scores

    if raw and errors:
        raise Refusal("not_together", flag="--errors", other="--raw")
    if raw:
        result = tagging.evaluate_raw(model, corpus, options, strict, _reporter())
    else:
        result = tagging.evaluate(model, corpus, options, strict, errors, _reporter())
    output.show_either(json, result, raw_scores(result) if raw else scores(result))
    output.tell_written(errors)


@app.command()
@reads_corpus
def score(
    corpus: CorpusPath,
    options: "CorpusOptions",
    predicted: Annotated[
        Text, Argument(metavar="[PREDICTED]", help="The same sentences, as any tagger tagged them.")
    ] = None,
    strict: Strict = False,
    json: flags.Json = False,
) -> None:
    """Score one file's tags against a corpus. Given one file, its last two columns: true, predicted.

    \b
    Example:
      rosenblatt tagger score test.conll predicted.conll --strict
    """
    from rosenblatt.api import tagging
    from rosenblatt.views.tagging import scores

    result = tagging.score(corpus, predicted, options, strict, _reporter())
    output.show_either(json, result, scores(result))


@app.command("import-nltk")
def import_nltk(
    folder: Annotated[str, Argument(metavar="FOLDER", help="Holds NLTK's three JSON files.")],
    target: Output,
    lang: Annotated[str, option(value="CODE", help="The language in the files' names.")] = "eng",
) -> None:
    """Convert a model of NLTK's PerceptronTagger. It then gives the same tags, faster.

    \b
    Example:
      rosenblatt tagger import-nltk nltk_data/taggers/averaged_perceptron_tagger_eng -o nltk.model
    """
    from rosenblatt import Tagger, save
    from rosenblatt.formats.writers import destinations

    destinations.check_targets([target], [folder])
    save(Tagger.from_nltk(folder, lang), target)
    output.tell_written(target)
