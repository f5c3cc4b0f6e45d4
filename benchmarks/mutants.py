"""The share of a seeded sample of mutants that the tests kill. mutmut makes and runs them, as pyproject.toml says."""

import argparse
import random
import shutil
import subprocess
import sys

from mutmut.configuration import config
from mutmut.mutation.file_mutation import mutate_file_contents
from mutmut.utils.file_utils import walk_mutatable_files
from mutmut.utils.format_utils import get_mutant_name

LEAST_KILLED = 0.85
NOTICED = ("killed", "timeout")


def all_mutants():
    names = []
    for path in sorted(walk_mutatable_files()):
        mutated = mutate_file_contents(str(path), path.read_text(encoding="utf-8"))
        names += [get_mutant_name(path, name) for name in mutated.mutant_names]
    return names


def mutmut(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "mutmut", *arguments], check=True, text=True, **options).stdout


def outcomes_of(sample):
    shutil.rmtree(config().mutants_dir, ignore_errors=True)
    mutmut("run", *sample)
    lines = mutmut("results", "--all", "true", capture_output=True).splitlines()
    outcomes = dict(line.strip().split(": ") for line in lines)
    return {name: outcomes[name] for name in sample}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    names = all_mutants()
    sample = random.Random(arguments.seed).sample(names, min(arguments.count, len(names)))
    survivors = sorted(name for name, outcome in outcomes_of(sample).items() if outcome not in NOTICED)
    for name in survivors:
        mutmut("show", name)
    killed = len(sample) - len(survivors)
    print(f"Killed {killed} of {len(sample)} ({killed / len(sample):.1%}), out of {len(names):,} mutants.")
    sys.exit(0 if killed >= LEAST_KILLED * len(sample) else 1)


if __name__ == "__main__":
    main()
