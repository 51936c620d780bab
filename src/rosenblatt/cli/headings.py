"""Help that lists a command's flags under headings."""

from typing import Any

from typer.core import TyperCommand

from rosenblatt.course.conventions import COURSE_HEADINGS
from rosenblatt.options.groups import HEADINGS

_SECTIONS = ("Arguments", "Options", *COURSE_HEADINGS, *HEADINGS)


class WithHeadings(TyperCommand):
    """A command whose help puts each flag under the heading that its option declares."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the help's sections. A flag with no heading comes under Options, so it cannot go unseen."""
        sections: dict[str, list] = {heading: [] for heading in _SECTIONS}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                heading = "Arguments"
            else:
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
            record = parameter.get_help_record(ctx)
            if record:
                sections[heading].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
