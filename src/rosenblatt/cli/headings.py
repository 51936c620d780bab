"""Help that lists a command's flags under headings."""

from typing import Any

from typer.core import TyperCommand

_READING = (
    "format encoding separator quotes sheet skip-rows header keep-all-rows "
    "decimal date-order missing index-base"
)
_RULE = "weights bias threshold eta update tie order epochs max-iter algorithm"
_OTHER_RULES = "no-bias zero-one min-margin kernel visit"
_NETWORKS = "layer activation loss targets fixed-biases"
_COLUMNS = "numeric category text ignore no-scale match-case hash-bits"
_OF_A_LESSON = {
    "The rule": _RULE,
    "Other courses' rules": _OTHER_RULES,
    "Sigmoid neurons and networks": _NETWORKS,
}
# Flags that are not named here come first, so a new one cannot go unseen.
_HEADINGS = {
    "train": {
        "Deciding": "cutoff positive balanced weight suspects",
        "Scoring": "test holdout cv group time",
        "Columns": f"task {_COLUMNS} increasing decreasing vectors",
        "The learner": (
            "algorithm hidden epochs eta min-margin penalty alpha half-life seed no-shuffle from force"
        ),
        "Large data": "memory temp checkpoint checkpoint-every resume dask shards",
    },
    "compare": {"Columns": _COLUMNS},
    **dict.fromkeys(("trace", "check", "plot"), _OF_A_LESSON),
}


class WithHeadings(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = {**_HEADINGS.get(self.name or "", {}), "Reading the file": _READING}
        heading_of = {f"--{flag}": heading for heading, flags in headings.items() for flag in flags.split()}
        sections: dict[str, list] = {heading: [] for heading in ("Arguments", "Options", *headings)}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                sections[heading_of.get(parameter.opts[0], usual)].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
