"""Fuzz one target for longer, guided by coverage. It needs `pip install atheris`.

    python -m tests.fuzz transcript --seconds 600

Each new kind of fault is printed, and its input is saved in the folder. An input that takes over 10 seconds or 2 GB
ends the run, and is saved too. Files that you put in the folder's `corpus` are used as samples.
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["passdown"]):
    from tests.fuzz.mutation import Mutator, words
    from tests.fuzz.targets import TARGETS

parser = argparse.ArgumentParser("python -m tests.fuzz", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("target", choices=TARGETS)
parser.add_argument("--seconds", type=int, default=60)
parser.add_argument("--folder", type=Path, help="by default, a new temporary one")
asked = parser.parse_args()

target = TARGETS[asked.target]
folder = asked.folder or Path(tempfile.mkdtemp(prefix="fuzz-"))
(folder / "corpus").mkdir(parents=True, exist_ok=True)
seen = set()


def attempt(content):
    try:
        target.run(content)
    except Exception as error:
        place = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
        if (name := f"fault-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}") not in seen:
            seen.add(name)
            (folder / name).write_bytes(content)
            print(folder / name, "".join(traceback.format_exception(error, limit=-4)), sep="\n", flush=True)


def mutate(content, longest, seed):
    return Mutator(Random(seed), words(*target.folders), target.samples()).file(content)[:longest]


with atheris.instrument_imports(include=["passdown"]):  # Much is imported only when it is first used.
    for number, sample in enumerate(target.samples()):
        (folder / "corpus" / f"sample-{number}").write_bytes(sample)
        attempt(sample)

limits = [f"-max_total_time={asked.seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=40000", "-verbosity=0"]
options = [*limits, "-print_final_stats=1", f"-artifact_prefix={folder}/", str(folder / "corpus")]
atheris.Setup([sys.argv[0], *options], attempt, custom_mutator=mutate)
atheris.Fuzz()
