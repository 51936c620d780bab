"""The flags that a run was given, kept in its checkpoint so that a refused resume can name what changed.

Most flags change the encoded rows or a derived setting, so the run's fingerprint alone would blame those.
"""

from dataclasses import Field, fields
from typing import Any

from rosenblatt.messages import Message
from rosenblatt.options.declaring import declaration, flag_of
from rosenblatt.training.data.request import Request

GivenFlags = dict[str, str | None]  # each flag's value as text, or None if it is absent
_ONLY_FOR_DECIDING = ("cutoff",)  # it may change when a run is resumed


def _as_text(declared: Field, value: Any) -> str | None:
    """Return an option's value as text, or None if its flag would not be on the command line."""
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or None
    is_switch = isinstance(declared.default, bool)
    if value is None or (is_switch and value == declared.default):
        return None
    return str(value)


def given_flags(request: Request, reading: Any) -> GivenFlags:
    """Return the flags of a request, and those of the dataclass of options for ``reading`` its files."""
    flags: GivenFlags = {}
    # The special columns come early, since naming one also changes which columns are ignored.
    for group in (reading, request.target, request.settings, request.overrides):
        for declared in fields(group):
            if declared.name in _ONLY_FOR_DECIDING or "option" not in declared.metadata:
                continue
            flag = declaration(declared).flag or flag_of(declared.name)
            if declared.default is True:
                flag = f"--no-{declared.name}"
            flags.setdefault(flag, _as_text(declared, getattr(group, declared.name)))
    return flags


def first_change(before: GivenFlags, now: GivenFlags) -> Message | None:
    """Return words for the first flag that differs, or None. A flag that ``before`` lacks is passed over."""
    for flag, old in before.items():
        new = now.get(flag)
        if new == old:
            continue
        if old is None:
            return Message("added_flag", flag=flag)
        if new is None:
            return Message("dropped_flag", flag=flag)
        return Message("changed_flag", flag=flag, old=old, new=new)
    return None
