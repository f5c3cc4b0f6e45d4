"""Members whose logs gave no run, as that of a node that hung before its first step. Only their paths name them."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from benchlog.analyze.configs.pooling import config_of
from benchlog.analyze.configs.selection import keep_wanted
from benchlog.analyze.runs.hosts import empty_run
from benchlog.analyze.verdicts.outliers.peers import members_of
from benchlog.model.results import Config, Run
from benchlog.model.skipping import NO_RUN_OF_ITS_OWN, Skipped
from benchlog.settings import Settings

_ID_OR_TIME = r"\d{2,}"  # a single digit is a rank or a repeat, which the files of all members share


def _like(names: Sequence[str]) -> str:
    """Makes a pattern for more such names: `gpu-a1` and `gpu-b2` give `gpu-`, then letters, then digits."""
    start = os.path.commonprefix(list(names)).rstrip("0123456789")

    def generalised(piece: re.Match[str]) -> str:
        return r"\d+" if piece[1] else "[A-Za-z]+" if piece[2] else re.escape(piece[0])

    shapes = {re.sub(r"(?s)(\d+)|([A-Za-z]+)|.", generalised, name.removeprefix(start)) for name in names}
    return f"{re.escape(start)}(?:{'|'.join(sorted(shapes))})"


def _template(path: str, member: str, any_member: str) -> str | None:
    """Makes a pattern for the same file of another member. None where the path does not clearly hold this one."""
    first, *rest = re.split(rf"(?<![^\W_]){re.escape(member)}(?![^\W_])", path)
    is_whole_name = os.path.basename(path).partition(".")[0] == member
    if not rest or (is_whole_name and re.fullmatch(any_member, "setup")):  # any word would pass for a member
        return None
    first, *rest = (_ID_OR_TIME.join(map(re.escape, re.split(_ID_OR_TIME, part))) for part in (first, *rest))
    return f"{first}(?P<member>{any_member}){'(?P=member)'.join(rest)}"


def _run_like(peer: Run, peers_member: str, member: str, across: str, entry: Skipped) -> Run:
    labels = {
        name: own.replace(peers_member, member) if isinstance(own, str) else own for name, own in peer.labels.items()
    }
    seen = f"It is named like the logs of its peers, and gives no figure ({entry.why.summary})."
    run = empty_run(entry.path, seen, "It hung or never started; check that it is up.")
    return replace(run, labels=labels, facts={across: member})


def _absent_runs(runs: Sequence[Run], skipped: Sequence[Skipped], across: str) -> Iterator[Run]:
    peers = [(run, members[0]) for run in runs if run.status == "ok" and len(members := members_of(run, across)) == 1]
    any_member = _like([member for _, member in peers])
    by_template = {_template(run.files[0], member, any_member): (run, member) for run, member in peers}
    templates = [(re.compile(template), *peer) for template, peer in by_template.items() if template]
    for entry in skipped:
        for template, peer, peers_member in templates:
            if match := template.fullmatch(entry.path):
                yield _run_like(peer, peers_member, match["member"], across, entry)
                break


def absent_configs(
    configs: Sequence[Config], skipped: Sequence[Skipped], across: str, settings: Settings
) -> list[Config]:
    """Makes a config of each skipped file that is named as a member's log is, and that `--where` keeps."""
    runs = [run for config in configs for run in config.members]
    own_files = [entry for entry in skipped if entry.reason not in NO_RUN_OF_ITS_OWN]
    absent = list(_absent_runs(runs, own_files, across)) if own_files else []
    wanted = set(map(id, keep_wanted([*runs, *absent], settings))) if absent else set()
    return [config_of(run.labels, [run], settings.stat) for run in absent if id(run) in wanted]
