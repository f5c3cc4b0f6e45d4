import json

import jsonschema
import pytest
from helpers import FIXTURES, ROOT, write
from samples.formats import CASES, log_of

import benchlog
from benchlog.store.document import json_schema


def test_the_schema_describes_every_field():
    for index, case in enumerate(CASES):
        write(f"logs/case{index}x.log", log_of(case))
    write("logs/dead/workerlog.0", "")
    document = benchlog.parse(["logs", FIXTURES], records=True, baseline="auto").to_dict()
    schema = json.loads((ROOT / "benchlog/results.schema.json").read_text())
    assert schema == json.loads(json.dumps(json_schema())), "run `make docs`"
    for part in (schema["$defs"]["Document"], schema["$defs"]["StoredRun"], schema["$defs"]["ConfigFields"]):
        part["additionalProperties"] = False
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"runs": [{}]}, schema)
