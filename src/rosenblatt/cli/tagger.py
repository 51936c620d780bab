"""The commands under ``rosenblatt tagger``. Each parses its flags, calls ``tagging.api``, and prints."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, Texts, option
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import LANGUAGES

if TYPE_CHECKING:
    from rosenblatt.display.reporter import Reporter
    from rosenblatt.tagging.corpora.options import CorpusOptions

app = typer.Typer(**flags.APP_SETTINGS)
CorpusPath = Annotated[str, Argument(metavar="CORPUS", help="A file of sentences with their true tags.")]
Output = Annotated[str, option("-o", "--output", value="MODEL", help="Save the model in this file.")]
Strict = Annotated[
    bool, option("--strict", help="Count only well-formed entities. By default, a stray I-X opens one.")
]
EncoderSource = Annotated[
    Text,
    option(
        value="NAME|FOLDER",
        help="For a model that was trained with --vectors: where its encoder is now. A name is downloaded.",
    ),
]


def _corpus_options(
    column: Annotated[
        Text,
        option(
            value="NAME|N", help="Where the tags are: a column's name or number, such as xpos, or a JSON key."
        ),
    ] = None,
    token_column: Annotated[Text, option(value="NAME|N", help="Where the tokens are, likewise.")] = None,
    format: Annotated[
        Text,
        option(
            value="KIND",
            help="conllu, columns, slash, rows or jsonl; for tagging, also text. Default: a guess.",
        ),
    ] = None,
    encoding: flags.Encoding = None,
) -> "CorpusOptions":
    """Declare the flags that say how to read a corpus, and gather their values into one object."""
    from rosenblatt.tagging.corpora.options import CorpusOptions

    return CorpusOptions(column, token_column, format, encoding)


def _reporter(lang: str | None) -> "Reporter":
    from rosenblatt.display.reporter import Reporter

    return Reporter(lang, verbose=True)


reads_corpus = flags.group("options", _corpus_options)


@app.callback()
def _start() -> None:
    """Give each word of a text a tag, such as its part of speech or the kind of name that it is in.

    \b
    Example:
      rosenblatt tagger train train.conllu -o pos.model
    """


@app.command()
@reads_corpus
def train(
    corpus: Annotated[
        list[str],
        Argument(
            metavar="CORPUS...",
            help="Files or folders of tagged sentences: CoNLL-U, columns, word/TAG, or JSON Lines.",
        ),
    ],
    options: "CorpusOptions",
    target: Output,
    dev: Annotated[
        Text, option(value="CORPUS", help="Score each epoch on this corpus, and keep the best one.")
    ] = None,
    base: Annotated[
        Text,
        option("--from", value="MODEL", help="Go on training this model, for instance with corrections."),
    ] = None,
    vectors: Annotated[
        Text,
        option(
            value="NAME|FOLDER",
            help="Also learn from a pretrained encoder's word vectors, which helps most when labels are few. "
            "A name, such as Xenova/all-MiniLM-L6-v2, is downloaded from Hugging Face.",
        ),
    ] = None,
    lexicon: Annotated[
        Text, option(value="FILE", help="A list of words or phrases with a class each. The model keeps it.")
    ] = None,
    feature_column: Annotated[
        Texts, option(value="NAME|N", help="Also learn from this column of the corpus. May be repeated.")
    ] = None,
    epochs: Annotated[
        int | None, option(value="N", min=1, help="Passes over the corpus. Default: 15, or 5 with --from.")
    ] = None,
    seed: Annotated[
        int | None,
        option(
            value="N", min=0, max=2**32 - 1, help="The random seed. Default: 0, or that of --from's model."
        ),
    ] = None,
    compact: Annotated[
        bool,
        option("--compact", help="Save a smaller file, which tags the same but cannot be trained further."),
    ] = False,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Learn a tagger from tagged sentences, or teach a saved one your corrections.

    \b
    Examples:
      rosenblatt tagger train train.conllu --dev dev.conllu --column xpos -o xpos.model
      rosenblatt tagger train corrected.conllu --from ner.model --dev dev.conllu -o better.model
    """
    from rosenblatt.tagging import views
    from rosenblatt.tagging.api import training

    job = training.TrainingJob(
        corpus, options, dev, base, epochs, seed, feature_column or [], lexicon, vectors
    )
    reporter = _reporter(lang)
    result = training.train(job, target, compact, reporter)
    output.show_either(json, result, views.training_summary(result, dev, reporter.say))
    output.tell_written(target, lang=lang)


@app.command()
@reads_corpus
def tag(
    model: flags.ModelPath,
    text: Annotated[
        str,
        Argument(
            metavar="INPUT",
            help="A corpus, or a sentence on each line with spaces between its tokens; with --raw, any text. "
            "Give - for standard input.",
        ),
    ],
    options: "CorpusOptions",
    target: Annotated[
        Text, option("-o", "--output", value="FILE", help="Write to this file. Default: standard output.")
    ] = None,
    raw: Annotated[
        bool, option("--raw", help="Split ordinary text into sentences and tokens, and write CoNLL-U.")
    ] = False,
    confidence: Annotated[
        bool, option("--confidence", help="Add each tag's confidence, from 0.5 to 1.")
    ] = False,
    vectors: EncoderSource = None,
    lang: flags.Lang = None,
    json: Annotated[bool, option("--json", help="Write JSON Lines, with a sentence on each line.")] = False,
) -> None:
    """Tag a file. You can correct the output, and give it to 'tagger train --from'.

    \b
    Example:
      echo "Owls hunt at night." | rosenblatt tagger tag pos.model - --raw
    """
    from rosenblatt.formats.writers import destinations
    from rosenblatt.tagging.api import tagging
    from rosenblatt.tagging.api.loading import SavedTagger

    destinations.check_targets([target], [model, text])
    saved = SavedTagger(model, vectors)
    reporter = _reporter(lang)
    if raw:
        tagged = tagging.tag_raw_text(saved, text, options, confidence, json, reporter)
    else:
        tagged = tagging.tag_corpus(saved, text, options, confidence, json, reporter)
    with output.stream(target, encoding=tagged.encoding) as write:
        for piece in tagged.pieces:
            write(piece)


@app.command()
@reads_corpus
def evaluate(
    model: flags.ModelPath,
    corpus: CorpusPath,
    options: "CorpusOptions",
    strict: Strict = False,
    raw: Annotated[
        bool, option("--raw", help="Start from the '# text' lines of CoNLL-U, and score the splitting too.")
    ] = False,
    errors: Annotated[
        Text, option(value="FILE", help="Write the sentences that have a wrong tag to this file.")
    ] = None,
    vectors: EncoderSource = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Tag a corpus, and compare the tags with its true ones.

    \b
    Example:
      rosenblatt tagger evaluate pos.model test.conllu
    """
    from rosenblatt.tagging import views
    from rosenblatt.tagging.api import scoring
    from rosenblatt.tagging.api.loading import SavedTagger

    if raw and errors:
        raise Refusal("not_together", flag="--errors", other="--raw")
    saved = SavedTagger(model, vectors)
    reporter = _reporter(lang)
    if raw:
        result = scoring.evaluate_raw(saved, corpus, options, strict, reporter)
        document = views.raw_scores(result, reporter.say)
    else:
        result = scoring.evaluate(saved, corpus, options, strict, errors, reporter)
        document = views.scores(result, reporter.say)
    output.show_either(json, result, document)
    output.tell_written(errors, lang=lang)


@app.command()
@reads_corpus
def score(
    corpus: CorpusPath,
    options: "CorpusOptions",
    predicted: Annotated[
        Text,
        Argument(
            metavar="[PREDICTED]",
            help="The same sentences with predicted tags. Without it, the last two columns of CORPUS are "
            "taken as the true and the predicted tags.",
        ),
    ] = None,
    strict: Strict = False,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Compare the tags that any tagger has written with the true ones.

    \b
    Example:
      rosenblatt tagger score test.conll predicted.conll --strict
    """
    from rosenblatt.tagging import views
    from rosenblatt.tagging.api import scoring

    reporter = _reporter(lang)
    if predicted is None:
        result = scoring.score_one_file(corpus, options, strict, reporter)
    else:
        result = scoring.score_two_files(corpus, predicted, options, strict, reporter)
    output.show_either(json, result, views.scores(result, reporter.say))


@app.command("import-nltk")
def import_nltk(
    folder: Annotated[str, Argument(metavar="FOLDER", help="The folder of NLTK's three JSON files.")],
    target: Output,
    lang: Annotated[
        str,
        option(
            value="CODE",
            help="The language in the files' names, such as rus; or ko or en for that of messages.",
        ),
    ] = "eng",
) -> None:
    """Convert a model of NLTK's PerceptronTagger into one that gives the same tags faster.

    \b
    Example:
      rosenblatt tagger import-nltk nltk_data/taggers/averaged_perceptron_tagger_eng -o nltk.model
    """
    from rosenblatt.tagging.api import training

    training.import_nltk(folder, lang, target)
    message_lang = lang if lang in LANGUAGES else None
    output.tell_written(target, lang=message_lang)
