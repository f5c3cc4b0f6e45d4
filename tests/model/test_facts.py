from itertools import combinations

import pytest

from benchlog.model.facts import Facts, Source

STRONGEST_FIRST = "set rule arguments result path file words header guess"


@pytest.mark.parametrize(("stronger", "weaker"), list(combinations(STRONGEST_FIRST.upper().split(), 2)))
def test_the_stronger_source_wins(stronger, weaker):
    one, other = Facts.stating(Source[stronger], {"gpus": 2}), Facts.stating(Source[weaker], {"gpus": 4})
    assert (one | other).chosen()["gpus"].value == (other | one).chosen()["gpus"].value == 2


def test_a_setting_and_most_of_a_header_are_no_labels():
    facts = Facts.stating(Source.SETTING, {"gpus": 2}) | Facts.stating(Source.HEADER, {"total_steps": 9})
    assert (facts.chosen(), facts.number("total_steps")) == ({}, 9)


def test_adding_replaces_and_filling_does_not():
    facts = Facts.stating(Source.PATH, {"x": 1, "y": 1})
    facts.add(Source.PATH, {"x": 2}, "the name x2")
    facts.fill(Source.PATH, {"y": 3, "z": 3})
    origins = {name: (fact.value, fact.origin) for name, fact in facts.chosen().items()}
    assert origins == {"x": (2, "the name x2"), "y": (1, "the path"), "z": (3, "the path")}
