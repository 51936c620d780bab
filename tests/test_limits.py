"""Input past a limit is refused, in a process whose memory is capped."""

import gzip
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from samples import write

CAPPED = """
import resource, sys
from rosenblatt.cli import run
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
for line in sys.argv[1:]:
    print(run(line.split()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory in Linux's way")
def test_each_limit_under_a_memory_cap():
    write("features", "1 1:1\n0 999999999999:1\n")
    write("classes", "".join(f"{n} 1:1\n" for n in range(20_000)))
    write("weights", "".join(f"{n % 10} 100000000:1\n" for n in range(100)))
    write("columns", ("1," * 60_000 + "1\n") * 2)
    write("tags", "".join(f"a\t{n}\n" for n in range(5_000)))
    write("sentence", "a\tX\n" * 1_000_100)
    Path("line").write_bytes(gzip.compress(b"1" * 2**24, 1) * 200)
    with (
        zipfile.ZipFile("workbook", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as part,
    ):
        for _ in range(33):
            part.write(bytes(2**24))
    lines = [f"train {name}" for name in ("features", "weights", "columns", "line", "workbook")]
    lines += [
        "train classes --task classes",
        "tagger train tags --token-column 1 -o m",
        "tagger train sentence -o m",
        "trace xor --epochs 1000000000",
    ]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *lines],
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.stdout.split() == ["2"] * len(lines) and done.stderr.count("the limit of") == len(lines), (
        done.stderr
    )
