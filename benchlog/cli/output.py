"""Where a command's result goes, and in which format."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from benchlog.cli import streams
from benchlog.errors import BenchlogError
from benchlog.files import replace_file, uncompressed
from benchlog.render.tables import footnotes
from benchlog.render.tables.footnotes import RowNotes
from benchlog.wording import listing

if TYPE_CHECKING:
    from benchlog.render.plots.layout import Plot
    from benchlog.render.tables.text import Text
    from benchlog.render.tables.views import View

_FORMATS_BY_SUFFIX = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}
# A name that promises one of these must not get text.
_OTHER_FORMATS = (
    *(".xlsx", ".xls", ".xlsm", ".ods", ".parquet", ".feather", ".arrow", ".h5", ".pkl", ".npy", ".npz", ".db"),
    *(".sqlite", ".docx", ".doc", ".odt", ".pptx", ".rtf", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"),
    *(".html", ".htm", ".xml", ".yaml", ".yml", ".toml", ".tsv", ".jsonl", ".zip", ".tar"),
)
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
_FILE_WIDTH = 100
_STYLES: dict[str, dict[str, Any]] = {"bold": {"bold": True}, "dim": {"dim": True}, "yellow": {"fg": "yellow"}}


def terminal_width() -> int:
    import shutil

    return shutil.get_terminal_size((_FILE_WIDTH, 24)).columns


def warn(notes: list[RowNotes], amount: str | None = None) -> None:
    """Prints the warnings to stderr, for output that has no footnotes. `amount` is `--notes`, if the command has it."""
    warnings = [footnote for footnote in footnotes.gathered(notes).footnotes if footnote.is_warning]
    if amount == "all":
        warnings = [footnote.in_full() for footnote in warnings]
    elif amount is None:
        warnings = [footnote.without_way_to_more() for footnote in warnings]
    streams.tell(line for footnote in warnings for line in footnotes.as_lines(footnote, terminal_width(), "Warning: "))


class Output:
    """A file, or standard output."""

    def __init__(self, path: str | None = None) -> None:
        self.path = None if path in _STANDARD_OUTPUT else path
        self.suffix = os.path.splitext(uncompressed(self.path or ""))[1].lower()

    @property
    def is_terminal(self) -> bool:
        return not self.path and streams.is_terminal(sys.stdout)

    @property
    def width(self) -> int:
        return _FILE_WIDTH if self.path else terminal_width()

    def refuse_other_formats(self, way_out: str, *allowed: str) -> None:
        if self.suffix in _OTHER_FORMATS and self.suffix not in allowed:
            raise BenchlogError(f"this command cannot write {self.suffix} files such as {self.path}. {way_out}")

    def table_format(self, asked: str | None, default: str = "text", also: Sequence[str] = ()) -> str:
        """The format to write. `also` has the suffixes that the command writes in its own way."""
        suffixes = listing([*_FORMATS_BY_SUFFIX, *also], 12, "or")
        self.refuse_other_formats(f"End the name in {suffixes}.", *also)
        if asked == "md":
            return "markdown"
        return asked or _FORMATS_BY_SUFFIX.get(self.suffix, default)

    def protect(self, inputs: Iterable[str]) -> None:
        """Refuses to write over any of these."""
        if not self.path or not os.path.isfile(self.path):
            return
        if any(os.path.exists(path) and os.path.samefile(path, self.path) for path in inputs):
            raise BenchlogError(f"{self.path} is one of the inputs. Give -o another name.")

    def write(self, content: str | bytes) -> None:
        data = content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")
        if self.path:
            replace_file(self.path, data)
        else:
            streams.show(data)

    def write_styled(self, content: "Text") -> None:
        if self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            styled = (click.style(piece, **_STYLES[style]) if style else piece for piece, style in content.pieces)
            streams.show("".join(styled).encode("utf-8", "backslashreplace").decode())
        else:
            self.write(content.plain)

    def write_plot(self, plot: "Plot", notes: list[RowNotes], amount: str | None = None) -> None:
        from benchlog.render import plots

        self.write(plots.as_file(plot, self.suffix[1:]))
        warn(notes, amount)

    def write_view(self, view: "View", table_format: str, notes: str = "brief") -> None:
        from benchlog.render.tables import markup
        from benchlog.render.tables.table import with_notes

        table = with_notes(view.table, notes)
        if table_format == "csv":
            self.write(markup.as_csv(view.flat))
        elif table_format == "markdown":
            self.write(markup.markdown(table))
        elif table_format == "latex":
            self.write(markup.latex(table))
        else:
            from benchlog.render.tables import text

            self.write_styled(text.write(table, self.width))
        if table_format == "csv" or self.path or notes == "none":
            warn(view.notes, notes)
