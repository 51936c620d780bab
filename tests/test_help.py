"""``help()`` serves in a notebook."""

import inspect
import re

import pytest

import rosenblatt


def public_callables(module):
    for value in (getattr(module, name) for name in module.__all__):
        yield from public_callables(value) if inspect.ismodule(value) else [value]


@pytest.mark.parametrize("public", public_callables(rosenblatt), ids=lambda public: public.__qualname__)
def test_help_gives_every_parameter_and_an_example(public):
    text = inspect.getdoc(public)
    described = {
        name for names in re.findall(r"^([*\w, ]+) : ", text, re.M) for name in re.findall(r"\w+", names)
    }
    assert not inspect.signature(public).parameters.keys() - described
    assert ">>> " in text
