"""Help that lists a command's flags under headings."""

from typing import Any

from typer.core import TyperCommand

from rosenblatt.options.groups import HEADINGS

_RULE = "weights bias threshold eta update tie order epochs max-iter algorithm"
_OTHER_RULES = "no-bias zero-one min-margin kernel visit"
_NETWORKS = "layer activation loss targets fixed-biases"
_OF_A_LESSON = {
    "The rule": _RULE,
    "Other courses' rules": _OTHER_RULES,
    "Sigmoid neurons and networks": _NETWORKS,
}
# Flags that are not named here come first, so a new one cannot go unseen.
_HEADINGS = dict.fromkeys(("trace", "check", "plot"), _OF_A_LESSON)


class WithHeadings(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = _HEADINGS.get(self.name or "", {})
        heading_of = {f"--{flag}": heading for heading, flags in headings.items() for flag in flags.split()}
        sections: dict[str, list] = {
            heading: [] for heading in ("Arguments", "Options", *headings, *HEADINGS)
        }
        for parameter in self.get_params(ctx):
            usual = (
                "Arguments"
                if parameter.param_type_name == "argument"
                else getattr(parameter, "rich_help_panel", None) or "Options"
            )
            if record := parameter.get_help_record(ctx):
                sections[heading_of.get(parameter.opts[0], usual)].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
