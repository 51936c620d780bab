"""Install the package outside the checkout, and run the main job, a trace page and the tagger from there.

With no argument it installs a wheel built from the source archive.
An argument names something else to install.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(program, *arguments):
        return subprocess.check_output([scripts / program, *arguments], cwd=folder, encoding="utf-8")

    venv.create(folder / "env", with_pip=True)
    pins = "-c", ROOT / "constraints.txt"
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pins, "uv")
    if not sys.argv[1:]:
        run("uv", "build", "--quiet", "--python", folder / "env", "--out-dir", folder, ROOT)
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        folder / "env",
        *pins,
        *(sys.argv[1:] or folder.glob("*.whl")),
    )

    run("rosenblatt", "train", "iris2", "-o", "model", "--report", "report.html")
    assert "setosa,setosa" in run("rosenblatt", "predict", "model", "iris2")
    run("rosenblatt", "trace", "worksheet", "--html", "trace.html", "--json", "--lang", "ko")
    assert "에포크" in (folder / "trace.html").read_text("utf-8")
    run("rosenblatt", "play", "-o", "play.html")
    run("rosenblatt", "export", "model", "-o", "model.sql")
    (folder / "corpus").write_text("owls\tNOUN\nhunt\tVERB\n")
    run("rosenblatt", "tagger", "train", "corpus", "-o", "tagger")
    assert "100.00%" in run("rosenblatt", "tagger", "evaluate", "tagger", "corpus")
    print("The installed package works.")
