"""``rosenblatt tagger``: its commands' flags. The work on files is in ``corpora``."""

from typing import Annotated

import typer
from typer import Argument

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option
from rosenblatt.formats.notes import counted

app = typer.Typer(**flags.APP_SETTINGS)
CorpusPath = Annotated[str, Argument(metavar="CORPUS", help="CoNLL-U, or a token and its tag on each line.")]
Output = Annotated[str, option("-o", "--output", value="MODEL", help="Save the model here.")]
Strict = Annotated[bool, option("--strict", help="Count well-formed spans only, unlike conlleval.")]


def _layout(
    column: Annotated[Text, option(value="upos|xpos|N", help="The column of tags.")] = None,
    token_column: Annotated[Text, option(value="N", help="The column of tokens.")] = None,
    format: Annotated[Text, option(value="KIND", help="conllu, columns, or for tagging text.")] = None,
    encoding: flags.Encoding = None,
) -> dict:
    return dict(locals())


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
    layout: dict,
    target: Output,
    dev: Annotated[Text, option(value="CORPUS", help="Keep the epoch that does best on this.")] = None,
    epochs: Annotated[
        int | None, option(value="N", min=1, help="Passes. Default: 15, or 5 with --from.")
    ] = None,
    seed: flags.Seed = 0,
    base: flags.From = None,
    compact: Annotated[bool, option("--compact", help="Drop the training state, for a small file.")] = False,
    json: flags.Json = False,
) -> None:
    """Learn a tagger from a corpus.

    \b
    Example:
      rosenblatt tagger train train.conllu --dev dev.conllu --column xpos -o xpos.model
    """
    from rosenblatt import persistence
    from rosenblatt.cli import corpora

    output.check_targets([target], [corpus, dev])
    tagger, result = corpora.train(corpus, dev, base, layout, epochs, seed)
    persistence.save(tagger, target, compact=compact)
    lines = [
        "Learned {} from {} in {}, in {}.".format(
            *(counted(result[f"{noun}s"], noun) for noun in ("tag", "token", "sentence", "epoch"))
        )
    ]
    if dev:
        merit = f"entity F1 {result['dev']['f1']:.2%}, " if result["dev"]["f1"] is not None else ""
        lines.append(f"On {dev}, which chose the epoch: {merit}accuracy {result['dev']['accuracy']:.2%}.")
    output.show_json(result) if json else output.show([" ".join(lines)])
    output.tell(f"Wrote {target}.")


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
    layout: dict,
    target: Annotated[Text, option("-o", "--output", value="FILE", help="Write here.")] = None,
    confidence: Annotated[bool, option("--confidence", help="Add each tag's confidence.")] = False,
    json: Annotated[bool, option("--json", help="Write JSON Lines, a sentence a line.")] = False,
) -> None:
    """Tag a file. A corpus comes back with its column of tags rewritten; text, as tokens and tags.

    \b
    Example:
      echo "Owls hunt at night ." | rosenblatt tagger tag pos.model -
    """
    from rosenblatt.cli import corpora

    output.check_targets([target], [model, text])
    corpora.tag(model, text, layout, target, confidence, json)


def _show(result: dict, json: bool) -> None:
    from rosenblatt.views import tagging

    output.show_json(result) if json else output.show(tagging.scores(result))


@app.command()
@reads_corpus
def evaluate(
    model: flags.ModelPath, corpus: CorpusPath, layout: dict, strict: Strict = False, json: flags.Json = False
) -> None:
    """Score a tagger on a corpus.

    \b
    Example:
      rosenblatt tagger evaluate pos.model test.conllu
    """
    from rosenblatt.cli import corpora

    _show(corpora.evaluate(model, corpus, layout, strict), json)


@app.command()
@reads_corpus
def score(
    corpus: CorpusPath,
    predicted: Annotated[
        str, Argument(metavar="PREDICTED", help="The same sentences, as any tagger tagged them.")
    ],
    layout: dict,
    strict: Strict = False,
    json: flags.Json = False,
) -> None:
    """Score one file's tags against a corpus.

    \b
    Example:
      rosenblatt tagger score test.conll predicted.conll --strict
    """
    from rosenblatt.cli import corpora

    _show(corpora.score(corpus, predicted, layout, strict), json)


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

    save(Tagger.from_nltk(folder, lang), target)
    output.tell(f"Wrote {target}.")
