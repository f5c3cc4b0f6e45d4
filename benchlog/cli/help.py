"""A command's `--help`, with its options in groups."""

import click

GROUPS = {
    "Output": ("--format", "--output", "--title", "--pivot", "--columns", "--records", "--notes"),
    "Choosing and ranking": ("--where", "--sort", "--top", "--per"),
    "Labels": ("--set", "--layout", "--by", "--ignore", "--label"),
    "The figure": ("--field", "--stat", "--unit", "--phase", "--scope", "--as-logged"),
    "The steps that count": ("--warmup", "--until", "--steps"),
    "Reading other logs": ("--pattern", "--log-format", "--encoding"),
    "Running": ("--strict", "--settings", "--jobs", "--no-cache", "--help"),
}
"""The commonest come first. Before them all stand the options that say what one command is to answer."""
_WIDEST_FLAG = 24  # a list of choices has its text on the next line


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (param for param in self.get_params(ctx) if isinstance(param, click.Option))
        records = {max(one.opts, key=len): record for one in options if (record := one.get_help_record(ctx))}
        own = [flag for flag in records if not any(flag in flags for flags in GROUPS.values())]
        for title, flags in {"Options": own, **GROUPS}.items():
            if listed := [records[flag] for flag in flags if flag in records]:
                with formatter.section(title):
                    formatter.write_dl(listed, col_max=_WIDEST_FLAG)
