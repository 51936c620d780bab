import pytest
import typer

_commands, _build = {}, typer.main.get_command


@pytest.fixture(autouse=True)
def _parser_built_once(monkeypatch):
    """Building the command's parser takes longer than most of these tests."""

    def get_command(app):
        if app not in _commands:
            _commands[app] = _build(app)
        return _commands[app]

    monkeypatch.setattr(typer.main, "get_command", get_command)
