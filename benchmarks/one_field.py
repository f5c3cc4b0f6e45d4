"""The kind of script that benchlog replaces: one field, and one mean for each run."""

import json
import re
import sys
from pathlib import Path

import numpy as np

means = {}
for path in Path(sys.argv[1]).glob("*/workerlog.0"):
    rates = []
    with open(path) as file:
        for line in file.readlines():
            if " ips:" in line:
                rates.append(float(re.findall(re.compile(r" ips: ([0-9.]+)"), line)[0]))
    means[path.parent.name] = float(np.mean(rates[50:150]))
print(json.dumps(means))
