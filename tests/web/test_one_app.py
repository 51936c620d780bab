"""Only one ``rosenblatt app`` works in a folder at a time."""

import os
import subprocess
import sys
from pathlib import Path

from rosenblatt.web.listening import Listener


def test_a_second_app_points_to_the_first_and_starts_once_that_is_killed(cli, monkeypatch):
    monkeypatch.setattr(Listener, "run", lambda self, application: None)
    command = [sys.executable, "-m", "rosenblatt", "app", "--no-browser", "--folder", "work"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            address = first.stdout.readline().strip()
            port = address.split(":")[2].split("/")[0]
            assert address in cli.refusal("app --no-browser --folder work")
            assert address in cli.refusal(f"app --no-browser --folder work/../work --port {port}")
            for path in Path("work").iterdir():
                is_private = os.name == "nt" or not path.stat().st_mode & 0o077
                assert is_private or not path.stat().st_size, "other users can read the token"
            cli("app --no-browser --folder other")
        finally:
            first.kill()
    assert cli("app --no-browser --folder work").strip() != address
