"""What is particular to vLLM and SGLang: the load that they announce, ramps, and failures that they do not count."""

import math
import os
import re

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.model.facts import Source
from benchlog.model.fields import Choice
from benchlog.model.labels import LENGTHS
from benchlog.model.metrics import MEAN_REQUEST_RATE
from benchlog.model.readings import Ending, Reading, UnmeasuredFile
from benchlog.read.context.ending import line_around
from benchlog.read.dumps.labels import arguments
from benchlog.read.readers.tools import reader
from benchlog.read.readers.tools.finding import Found
from benchlog.read.readers.tools.naming import Values
from benchlog.read.readers.tools.reader import amount, generates
from benchlog.read.text.numbers import number, usable
from benchlog.read.text.objects import objects_with
from benchlog.wording import joined

_ARGUMENTS = [
    Choice("concurrency", "max_concurrency"),
    *(Choice(name, name) for name in ("model", "dataset_name", "num_prompts", "request_rate", *LENGTHS)),
    *(Choice(f"random_{name}", f"random_{name}") for name in LENGTHS),
]
_ANNOUNCEMENTS = {
    "concurrency": r"Maximum request concurrency: +(\S+)",
    "request_rate": r"Traffic request rate: +(\S+)",
}
_BAR = r"(?:^|[\s:])100%\|[^|\n]*\| *(\d+)/\1 \["
_SGLANGS_NAME = r"{backend}_[01]\d[0-3]\d_(\d+)_[^/]*\.jsonl"


def _load(lead: str) -> Values:
    """What the text before a block says of its load: its bar, the command's arguments, and its announcements."""
    values: Values = {}
    if bars := re.findall(rf"(?m)^(?!.*(?:[Ll]oading|[Ww]arm|Captur)).*?{_BAR}", lead[-2000:]):
        values["num_prompts"] = bars[-1]
    if dumps := re.findall(r"(?:Namespace|Args)\([^\n]*num_prompts[^\n]*", lead):
        values |= arguments(_ARGUMENTS, dumps[-1])
    values |= {name: value for name, pattern in _ANNOUNCEMENTS.items() for value in re.findall(pattern, lead)}
    return {name: value for name, value in values.items() if value != "None"}


def _failed(values: Values) -> float:
    """Counts the failed requests: as stated or listed, or else the prompts that are missing.

    Embeddings are sent in batches.
    """
    if (stated := number(values.get("failed"))) >= 0:
        return stated
    completed, errors = number(values.get("completed")), values.get("errors")
    if isinstance(errors, list) and len(errors) >= completed:
        return len(errors) - completed
    return number(values.get("num_prompts")) - completed if generates(values) else math.nan


def _add_ramp(reading: Reading, values: Values) -> None:
    """Names a ramp of request rates, and gives its mean rate as a fact.

    vLLM raises the rate from one request to the next, by equal steps or by equal ratios.
    """
    strategy, start, end = values.get("ramp"), amount(values, "ramp_start"), amount(values, "ramp_end")
    if strategy not in ("linear", "exponential") or not usable(end):
        return
    reading.facts.add(Source.RESULT, {"request_rate": f"{start if usable(start) else 0:g}-{end:g}-{strategy}"})
    if start < end:
        growth = math.log(end / start)
        mean_rate = (end - start) / growth if strategy == "linear" else growth / (1 / start - 1 / end)
        reading.facts.add(Source.HEADER, {MEAN_REQUEST_RATE: mean_rate})


class FileReader(reader.FileReader):
    def _prompts_in_name(self, backend: object) -> Values:
        """Reads the prompts from SGLang's default name, `sglang_<date>_<prompts>_...`, since its JSON has none."""
        match = re.match(_SGLANGS_NAME.format(backend=re.escape(str(backend))), os.path.basename(self.log.path))
        return {"num_prompts": match[1]} if match else {}

    def values(self, found: Found) -> Values:
        values = super().values(found)
        values = (
            _load(found.dump) if self.format.result.start else self._prompts_in_name(values.get("backend"))
        ) | values
        if "offline_requests_per_s" in found.fields:  # that line stands only after all prompts are done
            values["completed"] = values.get("num_prompts")
        if str(values.get("dataset_name")).startswith("random"):  # other data sets leave these at their defaults
            values |= {name: values.get(name) or values.get(f"random_{name}") for name in LENGTHS}
        values["failed"] = _failed(values)
        sent = number(values.get("completed")) + (values["failed"] if values["failed"] > 0 else 0)
        return ({"num_prompts": int(sent)} if usable(sent) else {}) | values

    def describe(self, reading: Reading, values: Values) -> None:
        super().describe(reading, values)
        _add_ramp(reading, values)

    def describe_unmeasured(self, unmeasured: UnmeasuredFile) -> None:
        """Reads the `run=N.failure.json` that vLLM's sweep leaves of a repeat that failed."""
        if re.fullmatch(r"run=\d+\.failure\.json", uncompressed(os.path.basename(self.log.path))):
            values = next((found.values for found in objects_with(None, self.log.head(limits.RESULT_HEAD_CHARS))), {})
            error = joined(": ", *(str(values.get(key) or "") for key in ("error_type", "error")))
            cause = line_around(error, 0, before=0)
            unmeasured.ending = Ending(0, f"raised {cause.rstrip('.') or 'an error'}", cause)
