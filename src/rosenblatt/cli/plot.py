"""``rosenblatt plot``."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from rosenblatt import limits, rule
from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import Text, option

_KINDS = ("regions", "curve", "margins", "boundaries", "rates", "animation")


@flags.reads_data
def plot(
    data: flags.Data,
    options: Any,
    target: Annotated[str, option("-o", "--output", value="FILE", help="A .png, .svg, .pdf or .gif file.")],
    kind: Annotated[
        Text, option(value="NAME", help=f"{', '.join(_KINDS)}. Default: regions, or animation for .gif.")
    ] = None,
    algorithm: Annotated[str, option(value="NAME", help=f"{flags.algorithm_names()}.")] = "perceptron",
    features: Annotated[
        str, option(value="COL,COL", help="The two features to show, by name or number.")
    ] = "1,2",
    epochs: flags.Epochs = None,
    label: flags.Label = None,
    ignore: flags.Ignore = None,
    seed: flags.Seed = 0,
    lang: flags.Lang = None,
) -> None:
    """Draw decision regions, a learning curve, margins, or training itself.

    \b
    Examples:
      rosenblatt plot iris2 -o regions.png
      rosenblatt plot iris2 --kind rates -o rates.svg
      rosenblatt plot worksheet -o training.gif
    """
    suffix = Path(target).suffix.lower()
    kind = kind or ("animation" if suffix == ".gif" else "regions")
    rule.check_choice("--kind", kind, _KINDS)
    rule.check_choice(
        "The ending of -o", suffix, (".gif",) if kind == "animation" else (".png", ".svg", ".pdf")
    )

    from rosenblatt import plots
    from rosenblatt.api.result import Teller
    from rosenblatt.formats import names, targets
    from rosenblatt.formats.table import Options
    from rosenblatt.lessons import examples
    from rosenblatt.model import algorithms
    from rosenblatt.views import style

    targets.check_targets([target], [data])
    teller, model = Teller(lang, verbose=True), algorithms.named(algorithm).estimator_type()
    teller.expect_compiling()
    length: dict[str, Any] = {"max_iter": epochs} if epochs else {}
    found = examples.read(
        data, Options(**options), teller.notes, label, ignore or (), limits.SEPARABILITY_CELLS, skip_gaps=True
    )
    teller.tell()
    X, y, ax = found.floats(), list(map(str, found.y)), style.panel(6.4, 4.8)
    common: dict = {"ax": ax, "lang": lang}
    if kind in ("regions", "boundaries", "animation"):
        if len(found.names) < 2:
            raise ValueError(f"This figure needs two features, but {data} has one. Try --kind margins.")
        common |= {
            "names": found.names,
            "features": [names.Names(found.names).column(f, data) for f in features.split(",")],
        }
    if kind in ("regions", "curve", "margins"):
        warnings.filterwarnings("ignore", "Perceptron did not converge")
        model.set_params(random_state=seed, **length).fit(X, y)
    {
        "regions": lambda: plots.decision_regions(model, X, y, **common),
        "curve": lambda: plots.learning_curve(model, **common),
        "margins": lambda: plots.margins(model, X, y, **common),
        "boundaries": lambda: plots.boundaries(X, y, random_state=seed, **length, **common),
        "rates": lambda: plots.adaline_rates(X, y, **length, **common),
        "animation": lambda: plots.animation(X, y, target, **length, **common),
    }[kind]()
    if kind != "animation":
        with targets.replacing(target) as file:
            ax.figure.savefig(file, format=suffix[1:], dpi=150)
    output.tell_written(target, lang=lang)
