"""The cells of a table's wanted columns, in little memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from benchlog.limits import check_count
from benchlog.model.fields import ROLES, Choice
from benchlog.read.infer.chosen import chosen_quantity
from benchlog.read.infer.metrics import metric_field
from benchlog.read.infer.names import Quantity, quantity_of, words_of
from benchlog.read.readers.results.vocabulary import label_of
from benchlog.stats import Floats

_ROWS_IN_A_BLOCK = 20_000  # bounds the memory that cells take as text
_PHASE_NAMES = ("type", "mode", "split", "phase", "stage", "subset", "event")
TRAINING_FLAGS = ("is_train", "is_training", "training")  # columns whose false rows evaluate
_RUN_NAME = r"(?:run|job|trial|exp|experiment|config|model|variant)(?: (?:id|name))?|seed|name"
_SETTING = r"(?i)(?!nan$|none$)[a-z][\w +.-]{0,60}"  # a longer text is a message, and a slash shows a path


class Row(NamedTuple):
    position: int
    cells: Mapping[str, object] | None
    """The row's cells by their column's name. None for a row that does not fit its header."""


class TextColumn(NamedTuple):
    name: str
    texts: list[str]
    """One text for each block of rows, with a cell to a line. A list of cells would take seven times the memory."""
    choice: Choice | None = None
    """What `--field` says that it is."""

    @property
    def quantity(self) -> Quantity:
        is_chosen = self.choice and self.choice.role in ROLES
        return chosen_quantity(self.choice, self.name) if self.choice and is_chosen else quantity_of(self.name)

    @property
    def holds_numbers(self) -> bool:
        return self.choice.role in ROLES if self.choice else _holds_numbers(self.name)

    def blocks(self) -> Iterator[list[str]]:
        return (text.split("\n") for text in self.texts)

    @property
    def example(self) -> str:
        """A late cell that is not empty. The very last may be cut off."""
        filled = next((text.strip("\n") for text in reversed(self.texts) if text.strip("\n")), "")
        return filled.rpartition("\n")[0].rstrip("\n").rpartition("\n")[2] or filled


class CellTable(NamedTuple):
    positions: Floats
    columns: list[TextColumn]
    misfits: list[int]
    """The positions of the rows that were left out."""


def names_the_phase(name: str) -> bool:
    return name.lower() in (*_PHASE_NAMES, *TRAINING_FLAGS)


def names_the_run(name: str) -> bool:
    return bool(re.fullmatch(_RUN_NAME, words_of(name)))


def counts_gpus(name: str) -> bool:
    known = label_of(name)
    return bool(known and known.label == "gpus")


def _holds_numbers(name: str) -> bool:
    is_known = quantity_of(name).role != "none" or metric_field(name) is not None
    return is_known and not names_the_phase(name) and not names_the_run(name)


@lru_cache(maxsize=1024)
def _is_wanted(name: str) -> bool:
    return _holds_numbers(name) or names_the_phase(name) or names_the_run(name) or counts_gpus(name)


def _may_be_a_setting(first_cell: object) -> bool:
    """Whether a column that starts with this cell holds words, such as the name of a kernel."""
    return isinstance(first_cell, str) and bool(re.fullmatch(_SETTING, first_cell))


def _text(cells: list[str]) -> str:
    text = "\n".join(cells)
    return text if text.count("\n") < len(cells) else "\n".join(cell.replace("\n", " ") for cell in cells)


def gathered(rows: Iterable[Row], chosen: Mapping[str, Choice]) -> CellTable:
    """Keeps the wanted columns of the rows, block by block. A column is empty in the rows that lack it."""
    remaining = iter(rows)
    positions: list[Floats] = []
    texts: dict[str, list[str]] = {}
    misfits = []
    while block := list(islice(remaining, _ROWS_IN_A_BLOCK)):
        misfits += [row.position for row in block if row.cells is None]
        fitting = [row.cells for row in block if row.cells is not None]
        if not fitting:
            continue
        for name in dict.fromkeys(name for cells in fitting for name in cells):
            if name not in texts and (name in chosen or _is_wanted(name) or _may_be_a_setting(fitting[0].get(name))):
                texts[name] = ["\n" * (len(earlier) - 1) for earlier in positions]
        for name, own in texts.items():
            own.append(_text([str(cells.get(name, "")) for cells in fitting]))
        positions.append(np.array([row.position for row in block if row.cells is not None], np.float64))
        check_count(sum(map(len, positions)))
    columns = [TextColumn(name, own, chosen.get(name)) for name, own in texts.items()]
    return CellTable(np.concatenate([np.empty(0), *positions]), columns, misfits)
