import re
from typing import get_args

from helpers import ROOT

from benchlog.model.traits import ResultKind, of_kind


def test_every_kind_has_a_row_of_its_own():
    assert len({of_kind(kind) for kind in get_args(ResultKind)}) == len(get_args(ResultKind))


def test_no_code_branches_on_a_kinds_name_or_on_epochs():
    branch = rf"kind (?:==|!=|in|not in) \(?\"(?:{'|'.join(get_args(ResultKind))})|[=!]= units\.EPOCHS"
    assert [path.name for path in ROOT.glob("benchlog/**/*.py") if re.search(branch, path.read_text())] == []
