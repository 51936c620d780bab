"""Install the package outside the checkout, and try it there.

By default a wheel is built from the source archive, and installed twice. Without extras it runs the main
jobs, and must name the remedy for each missing extra. With the extra "app" it runs the page's browser tests.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "tests"
PINS = "-c", ROOT / "constraints.txt"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PAGE_TEST_TOOLS = "pytest", "hypothesis", "playwright", "openpyxl"
DASK_JOB = "train iris2 --dask local --shards 2 --epochs 2 -o shared.model"
VECTORS_JOB = "tagger train corpus --vectors encoder -o vectors.model"
ONNX_JOB = "export model -o model.onnx"


class Place:
    """A folder to work in, with a virtual environment of its own."""

    def __init__(self, folder, with_pip=False):
        self.folder, self.env = folder, folder / "env"
        venv.create(self.env, with_pip=with_pip)
        (folder / "corpus").write_text("owls\tNOUN\nhunt\tVERB\n")

    def run(self, program, *arguments, status=0):
        """Return all that a program of the environment printed."""
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        # The tests' own cache and bounds checks are for the checkout. Here kernels run as a user's do.
        variables.update(LANGUAGE="en", NUMBA_BOUNDSCHECK="0", NUMBA_CACHE_DIR=str(self.folder / "kernels"))
        ended = subprocess.run(
            [self.env / SCRIPTS / program, *arguments],
            cwd=self.folder,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert ended.returncode == status, f"{ended.args} ended with {ended.returncode}:\n{ended.stdout}"
        return ended.stdout

    def rosenblatt(self, line, status=0):
        return self.run("rosenblatt", *line.split(), status=status)


def try_main_jobs(place):
    place.rosenblatt("train iris2 -o model --report report.html")
    assert "setosa,setosa" in place.rosenblatt("predict model iris2")
    place.rosenblatt("trace worksheet --html trace.html --json --lang ko")
    assert "에포크" in (place.folder / "trace.html").read_text("utf-8")
    place.rosenblatt("play -o play.html")
    place.rosenblatt("export model -o model.sql")
    place.rosenblatt("tagger train corpus -o tagger")
    assert "100.00%" in place.rosenblatt("tagger evaluate tagger corpus")

    remedies = {"app": "fastapi", DASK_JOB: "dask[distributed]", ONNX_JOB: "onnx", VECTORS_JOB: "tokenizers"}
    for job, package in remedies.items():
        refusal = place.rosenblatt(job, status=2).splitlines()[-1]
        assert package in refusal.partition("pip install")[2], refusal
        print(f"Without its extra, rosenblatt {job} says: {refusal}")


def try_app(place):
    if not (shutil.which("chromium") or shutil.which("chromium-browser")):
        raise SystemExit("The page's tests need Chromium.")
    place.run("pytest", "-q", "-p", "no:cacheprovider", TESTS / "web" / "test_page.py")


def try_dask(place):
    place.rosenblatt(DASK_JOB)
    assert "setosa,setosa" in place.rosenblatt("predict shared.model iris2")


def try_onnx(place):
    place.rosenblatt("train iris2 -o model")
    place.rosenblatt(ONNX_JOB)
    place.run("python", "-c", "import onnx; onnx.checker.check_model('model.onnx', full_check=True)")


def try_vectors(place):
    place.rosenblatt(VECTORS_JOB)
    assert "100.00%" in place.rosenblatt("tagger evaluate vectors.model corpus")


EXTRAS = {"app": try_app, "dask": try_dask, "onnx": try_onnx, "vectors": try_vectors}


class Installer:
    def __init__(self, folder, source, lowest):
        self._tools, self._lowest = Place(folder / "tools", with_pip=True), lowest
        self._tools.run("python", "-m", "pip", "install", "--disable-pip-version-check", *PINS, "uv")
        if source is None:
            self._tools.run("uv", "build", "--python", self._tools.env, "--out-dir", folder, ROOT)
        self._source = source or next(folder.glob("*.whl")).as_uri()

    def _pip(self, place, *arguments):
        self._tools.run("uv", "pip", "install", "--python", place.env, *arguments)

    def install(self, place, extras):
        package = f"rosenblatt[{','.join(extras)}] @ {self._source}"
        tools = PAGE_TEST_TOOLS if "app" in extras else ()
        if self._lowest:
            # uv lowers only what it is asked for directly, so it is given the list of dependencies too.
            listed = ["-r", ROOT / "pyproject.toml", *(f"--extra={extra}" for extra in extras)]
            self._pip(place, "--resolution", "lowest-direct", package, *listed)
            if tools:
                self._pip(place, *tools)
        else:
            self._pip(place, *PINS, package, *tools)

    def write_encoder(self, place):
        """Writing the tests' tiny encoder takes onnx, which the extra "vectors" must do without."""
        self._pip(self._tools, *PINS, "onnx")
        code = "import runpy, sys; runpy.run_path(sys.argv[1])['write_encoder'](sys.argv[2])"
        self._tools.run("python", "-c", code, TESTS / "tiny_encoder.py", place.folder / "encoder")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", help="a path or a git+ URL to install, in place of a new wheel")
    parser.add_argument("--extras", action="store_true", help="also run a job of dask, onnx and vectors")
    parser.add_argument("--alone", action="store_true", help="the same, with each extra installed by itself")
    parser.add_argument("--lowest", action="store_true", help="take the lowest versions that are allowed")
    options = parser.parse_args()
    source = options.source
    if source and Path(source).exists():
        source = Path(source).resolve().as_uri()
    groups = [list(EXTRAS) if options.extras else ["app"]]
    if options.alone:
        groups = [[extra] for extra in EXTRAS]

    with tempfile.TemporaryDirectory() as name:
        installer = Installer(Path(name), source, options.lowest)

        def try_with(extras):
            place = Place(Path(name, "-".join(["with", *extras])))
            installer.install(place, extras)
            if "vectors" in extras:
                installer.write_encoder(place)
            for job in [EXTRAS[extra] for extra in extras] or [try_main_jobs]:
                job(place)
            print(f"The installed package works with {', '.join(extras) or 'no extra'}.")

        with ThreadPoolExecutor(2) as pool:  # most of the time goes to compiling kernels, on one core each
            list(pool.map(try_with, [[], *groups]))


if __name__ == "__main__":
    main()
