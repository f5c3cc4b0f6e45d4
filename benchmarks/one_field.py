"""The kind of script that benchlog replaces: one field, and one mean for each run."""

import json
import re
import sys
from pathlib import Path

import numpy as np

field = sys.argv[2]
pattern = re.escape(field) + r"([0-9][0-9,.]*)"
means = {}
for path in filter(Path.is_file, Path(sys.argv[1]).rglob("*")):
    rates = []
    with open(path, errors="replace") as file:
        for line in file.readlines():
            if field in line:
                rates += [float(text.replace(",", "")) for text in re.findall(re.compile(pattern), line)[:1]]
    means[str(path)] = float(np.mean(rates[50:150] or 0))
print(json.dumps(means))
