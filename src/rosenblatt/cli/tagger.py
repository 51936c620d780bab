"""``rosenblatt tagger``: its commands' flags."""

from typing import Annotated, Any

import typer
from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option

app = typer.Typer(**flags.APP_SETTINGS)
CorpusPath = Annotated[str, Argument(metavar="CORPUS", help="CoNLL-U, or a token and its tag on each line.")]
Output = Annotated[str, option("-o", "--output", value="MODEL", help="Save the model here.")]
Strict = Annotated[bool, option("--strict", help="Count well-formed spans only, unlike conlleval.")]


def _layout(
    column: Annotated[Text, option(value="upos|xpos|N", help="The column of tags.")] = None,
    token_column: Annotated[Text, option(value="N", help="The column of tokens.")] = None,
    format: Annotated[Text, option(value="KIND", help="conllu, columns, or for tagging text.")] = None,
    encoding: flags.Encoding = None,
) -> Any:
    from rosenblatt.tagging.corpora import Layout

    return Layout(column, token_column, format, encoding)


def _teller() -> Any:
    from rosenblatt.api.result import Teller

    return Teller(None, verbose=True)


reads_corpus = flags.group("layout", _layout)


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
    corpus: CorpusPath,
    layout: Any,
    target: Output,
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
    from rosenblatt.formats import targets
    from rosenblatt.model import storage
    from rosenblatt.views.tagging import learned

    targets.check_targets([target], [corpus, dev])
    model, counts = tagging.train(corpus, dev, base, layout, epochs, seed, _teller())
    storage.write(model, target, compact)
    output.show_either(json, counts, learned(counts, dev))
    output.tell_written(target)


@app.command()
@reads_corpus
def tag(
    model: flags.ModelPath,
    text: Annotated[
        str,
        Argument(
            metavar="INPUT", help="A corpus, or tokenised text with a sentence a line; - for standard input."
        ),
    ],
    layout: Any,
    target: Annotated[Text, option("-o", "--output", value="FILE", help="Write here.")] = None,
    confidence: Annotated[bool, option("--confidence", help="Add each tag's confidence.")] = False,
    json: Annotated[bool, option("--json", help="Write JSON Lines, a sentence a line.")] = False,
) -> None:
    """Tag a file. A corpus comes back with its column of tags rewritten; text, as tokens and tags.

    \b
    Example:
      echo "Owls hunt at night ." | rosenblatt tagger tag pos.model -
    """
    from rosenblatt.api import tagging
    from rosenblatt.formats import targets

    targets.check_targets([target], [model, text])
    tagged = tagging.tag(model, text, layout, confidence, json, _teller())
    with output.stream(target, encoding=tagged.encoding) as write:
        for piece in tagged.texts:
            write(piece)


def _show(result: dict, json: bool) -> None:
    from rosenblatt.views import tagging

    output.show_either(json, result, tagging.scores(result))


@app.command()
@reads_corpus
def evaluate(
    model: flags.ModelPath, corpus: CorpusPath, layout: Any, strict: Strict = False, json: flags.Json = False
) -> None:
    """Score a tagger on a corpus.

    \b
    Example:
      rosenblatt tagger evaluate pos.model test.conllu
    """
    from rosenblatt.api import tagging

    _show(tagging.evaluate(model, corpus, layout, strict, _teller()), json)


@app.command()
@reads_corpus
def score(
    corpus: CorpusPath,
    predicted: Annotated[
        str, Argument(metavar="PREDICTED", help="The same sentences, as any tagger tagged them.")
    ],
    layout: Any,
    strict: Strict = False,
    json: flags.Json = False,
) -> None:
    """Score one file's tags against a corpus.

    \b
    Example:
      rosenblatt tagger score test.conll predicted.conll --strict
    """
    from rosenblatt.api import tagging

    _show(tagging.score(corpus, predicted, layout, strict, _teller()), json)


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
    from rosenblatt.formats import targets

    targets.check_targets([target], [folder])
    save(Tagger.from_nltk(folder, lang), target)
    output.tell_written(target)
