"""``rosenblatt train``."""

from typing import Annotated

from typer import Argument

import rosenblatt
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, Texts, option


@flags.reads_data
@flags.names_columns
def train(
    data: Annotated[list[str], Argument(metavar="DATA...", help=flags.DATA_HELP)],
    options: dict,
    roles: dict,
    label: flags.Label = None,
    test: Annotated[Text, option(value="DATA", help="Score on this, and not on held-out rows.")] = None,
    target: Annotated[Text, option("-o", "--output", value="MODEL", help="Save the model here.")] = None,
    report: flags.Report = None,
    algorithm: Annotated[
        Text,
        option(
            value="NAME",
            help=f"{flags.algorithm_names()}, or auto for the best. "
            "Default: averaged, or linear for an amount.",
        ),
    ] = None,
    task: flags.Task = None,
    increasing: Annotated[
        Texts,
        option(value="COL", help="The prediction may only rise with this number or date. May be repeated."),
    ] = None,
    decreasing: Annotated[Texts, option(value="COL", help="The prediction may only fall with it.")] = None,
    epochs: flags.Epochs = None,
    eta: Annotated[float | None, option(value="RATE", help="The learning rate.")] = None,
    hidden: Annotated[
        Text, option(value="N,N", help="The units in each hidden layer of a network. Default: 128,128.")
    ] = None,
    min_margin: Annotated[float | None, option(value="M", help="Update while y*s is at most this.")] = None,
    penalty: Annotated[
        Text, option(value="l2|l1|elasticnet", help="Shrink a plain perceptron's weights.")
    ] = None,
    alpha: Annotated[
        float | None, option(value="A", help="The penalty's strength. A neuron chooses its own.")
    ] = None,
    half_life: Annotated[
        float | None,
        option(value="ROWS", min=1, help="Let the average forget. For a drift, add --no-shuffle."),
    ] = None,
    vectors: Annotated[
        Text, option(value="NAME|FOLDER", help="Add a pretrained encoder's vectors to text columns.")
    ] = None,
    balanced: Annotated[bool, option("--balanced", help="Weigh rare classes up.")] = False,
    positive: flags.Positive = None,
    seed: Annotated[
        int | None, option(value="N", min=0, max=2**32 - 1, help="Seeds all that is random. Default: 0.")
    ] = None,
    no_shuffle: Annotated[bool, option("--no-shuffle", help="Visit the rows in the file's order.")] = False,
    holdout: Annotated[
        float, option(value="SHARE", help="Rows held out to score and calibrate; 0 for none.")
    ] = 0.2,
    cv: Annotated[int | None, option(value="K", min=2, help="Score by K-fold cross-validation.")] = None,
    cutoff: Annotated[
        Text,
        option(
            value="P|GOAL",
            help="The probability from which to predict the positive class, or a goal for it: f1, "
            "recall=0.8, precision=0.5, share=0.05 (of the rows) or cost=5 (a miss costs five false alarms). "
            "With any number of classes, accuracy=0.95 marks the rows that are sure enough.",
        ),
    ] = None,
    group: flags.Group = None,
    time: flags.Time = None,
    weight: Annotated[Text, option(value="COL", help="How much each row counts.")] = None,
    suspects: Annotated[
        Text, option(value="FILE", help="Write all rows, the likeliest wrong labels first (.csv or .xlsx).")
    ] = None,
    base: flags.From = None,
    force: Annotated[
        bool, option("--force", help="With --from, go on even if the new rows look like a mistake.")
    ] = False,
    memory: flags.Memory = "2GB",
    temp: Annotated[Text, option(value="DIR", help="Where rows that do not fit are stored.")] = None,
    checkpoint: Annotated[Text, option(value="FILE", help="Save the run here as it goes.")] = None,
    checkpoint_every: Annotated[float, option(value="SECONDS", min=0, help="How often.")] = 30,
    resume: Annotated[bool, option("--resume", help="Go on from the checkpoint.")] = False,
    dask: Annotated[Text, option(value="local|ADDRESS", help="Train on a Dask cluster.")] = None,
    shards: Annotated[
        int | None, option(value="N", min=1, max=100_000, help="Shards for Dask. Default: 8.")
    ] = None,
    lang: flags.Lang = None,
    json: flags.Json = False,
) -> None:
    """Learn a model from a file, and score it.

    \b
    Examples:
      rosenblatt train iris
      rosenblatt train sales.xlsx --label churn -o churn.model --report churn.html
    """
    keywords = flags.as_keywords(locals())
    keywords |= {"increasing": tuple(increasing or ()), "decreasing": tuple(decreasing or ())}
    del keywords["balanced"], keywords["no_shuffle"]
    result = rosenblatt.train(
        **keywords, class_weight="balanced" if balanced else None, shuffle=not no_shuffle
    )
    output.show_result(result, json)
    output.tell_written(target, report, suspects, lang=lang)
    if not target:
        output.tell(output.words(lang)("not_saved"))
