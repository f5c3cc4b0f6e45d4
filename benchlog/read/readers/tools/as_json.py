"""Serving results as JSON, and those of vLLM's offline benchmark."""

import os
import re
from collections.abc import Iterator

from benchlog import limits
from benchlog.files import uncompressed
from benchlog.model.readings import Ending, Reading, UnmeasuredFile
from benchlog.read.context.ending import line_around
from benchlog.read.readers.tools.reader import ServingReader
from benchlog.read.text.log import Unnumbered
from benchlog.read.text.objects import objects_with
from benchlog.wording import joined

_KEYS = ("output_throughput", "request_throughput", "total_input_tokens", "requests_per_second")
_OFFLINE_NAMES = {
    "requests_per_second": "request_throughput",
    "tokens_per_second": "total_token_throughput",
    "num_requests": "completed",
    "elapsed_time": "duration",
}
_HEAD_CHARS = 1 << 16  # a judgement: a result's figures come before its lists of each request's times
_SGLANGS_NAME = r"{backend}_[01]\d[0-3]\d_(\d+)_[^/]*\.jsonl"


def _has_result_key(text: str) -> bool:
    return any(f'"{key}"' in text for key in _KEYS)


class FileReader(ServingReader):
    def _json(self) -> str:
        """Gives the file's text, if it holds results. A result that lists every request is a line of many megabytes."""
        log = self.log
        if log.overlong and uncompressed(log.path).endswith((".json", ".jsonl")):
            return log.whole(limits.DOCUMENT_BYTES) if _has_result_key(log.start(_HEAD_CHARS)) else ""
        head = log.head(_HEAD_CHARS)
        is_result = _has_result_key(head) and re.search(r'(?m)^\[?\s*\{\s*"', head)
        return self.text() if is_result else ""

    def _prompts_in_name(self, backend: object) -> dict[str, str]:
        """Reads the prompts from SGLang's default name, `sglang_<date>_<prompts>_...`, since its JSON has none."""
        match = re.match(_SGLANGS_NAME.format(backend=re.escape(str(backend))), os.path.basename(self.log.path))
        return {"num_prompts": match[1]} if match else {}

    def describe_unmeasured(self, unmeasured: UnmeasuredFile) -> None:
        """Reads the `run=N.failure.json` that vLLM's sweep leaves of a repeat that failed."""
        if re.fullmatch(r"run=\d+\.failure\.json", uncompressed(os.path.basename(self.log.path))):
            values = next((found.values for found in objects_with(None, self.log.head(_HEAD_CHARS))), {})
            error = joined(": ", *(str(values.get(key) or "") for key in ("error_type", "error")))
            cause = line_around(error, 0, before=0)
            unmeasured.ending = Ending(0, f"raised {cause.rstrip('.') or 'an error'}", cause)

    def results(self) -> Iterator[Reading]:
        for found in objects_with(_KEYS, self._json()):
            values = found.values
            if "total_num_tokens" in values:
                values = {_OFFLINE_NAMES.get(name, name): value for name, value in values.items()}
            elif not values.keys() & {"completed", "output_throughput"}:
                continue
            values = self._prompts_in_name(values.get("backend")) | values
            if reading := self.serving_result(values, found.offset, found.text, is_whole=found.is_whole):
                if self.log.overlong:
                    reading.source = Unnumbered(self.log.path)
                yield reading
