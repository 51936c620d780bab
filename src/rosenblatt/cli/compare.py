"""``rosenblatt compare``."""

import os
from typing import Annotated, Any

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option


@flags.reads_data
@flags.names_columns
def compare(
    data: flags.Data,
    options: Any,
    roles: Any,
    label: flags.Label = None,
    cv: Annotated[int, option(value="K", min=2, help="The number of folds.")] = 5,
    seed: flags.Seed = 0,
    report: flags.Report = None,
    memory: flags.Memory = "2GB",
    json: flags.Json = False,
) -> None:
    """Is a perceptron enough here? Try ten learners on the same folds.

    \b
    Example:
      rosenblatt compare wine --report wine.html
    """
    from rosenblatt.estimators.perceptron import AveragedPerceptron
    from rosenblatt.estimators.progress import bar
    from rosenblatt.formats import files
    from rosenblatt.formats.notes import Notes
    from rosenblatt.scale.loading import Loaded, Recipe
    from rosenblatt.scale.scratch import Scratch
    from rosenblatt.tables import comparison, training
    from rosenblatt.tables.folds import Fold
    from rosenblatt.tables.schema import Schema
    from rosenblatt.views import results

    output.check_targets([report], [data])
    notes = Notes()
    with Scratch(None) as scratch:
        loaded = Loaded(
            [data], options, notes, Recipe(label, roles, seed=seed, memory=flags.size(memory)), scratch
        )
        loaded.require_in_memory("compare")
        output.tell_notes(notes)
        rows, layout, block = loaded.store.count, loaded.layout, loaded.rows.load(0)
        folds: Any = loaded.folds(cv)
        scored_on = f"{cv} folds"
        if rows < 10:
            whole = block.rows.matrix().copy(), block.labels
            folds, scored_on = (
                [Fold(layout, *whole, *whole, block.numbers)],
                "the training rows, being too few for folds",
            )
        scaled = isinstance(layout, Schema) and roles.scale
        averaged = training.table_learner(layout, rows) if scaled else AveragedPerceptron()  # type: ignore[arg-type]
        with bar("comparing", cv, True, transient=True) as show:
            learners = comparison.compare(averaged.set_params(random_state=seed), folds, seed, show)
    for learner in (learner for learner in learners if learner["skipped"]):
        notes.add(f"Skipped {learner['name']}: too slow for {rows:,} rows of {layout.width:,} features.")
    baseline = int(loaded.rows.class_counts.max()) / rows
    result = {
        "rows": rows,
        "scored_on": scored_on,
        "baseline": baseline,
        "learners": learners,
        "notes": list(notes),
    }
    output.tell_notes(notes)
    if report:
        from rosenblatt.views.report import comparison_page

        files.write_text(report, comparison_page(f"Learners compared on {os.path.basename(data)}", result))
        output.tell(f"Wrote {report}.")
    output.show_json(result) if json else output.show(results.comparison(result))
