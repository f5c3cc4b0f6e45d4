"""Which of a job's files give its runs: the last attempt's, and of those the most trusted."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchlog.analyze.runs.assembly import Candidate, RunFiles, measured_run, stepless_run
from benchlog.analyze.runs.same_run import distance
from benchlog.analyze.runs.scored_steps import with_steps
from benchlog.analyze.runs.side_files import attempt_numbers
from benchlog.errors import UnreadableError
from benchlog.files import FileState
from benchlog.model.fields import FileFields
from benchlog.model.jobs import Job, JobFile
from benchlog.model.naming import Naming
from benchlog.model.readings import FileContent, Reading, UnmeasuredFile
from benchlog.model.skipping import TOO_LARGE, Skipped, SkipReason
from benchlog.settings import Settings

Contents = Mapping[JobFile, FileContent]


class Outcomes(Struct):
    """What came of one job, or of several: runs, skipped files, and what the cache needs to know."""

    candidates: list[Candidate] = []
    skipped: list[Skipped] = []
    possible_repeats: list[Candidate] = []
    """Skipped files as runs, in case their names show them to be repeats of another."""
    looked_beside: list[FileState] = []
    """The files beyond one job's own that its outcomes depend on, also those that were not there."""
    failed_to_read: bool = False
    """Whether a file of the job could not be read, which may not happen again."""
    chosen_names: list[tuple[str, str, bool]] = []
    """Each role and name of `--field` that applied to a job, and whether one of its files has that name."""
    fields: dict[str, FileFields] = {}
    """The fields of each file, where they were asked for."""

    def extend(self, other: "Outcomes") -> None:
        self.candidates += other.candidates
        self.skipped += other.skipped
        self.possible_repeats += other.possible_repeats
        self.looked_beside += other.looked_beside
        self.failed_to_read |= other.failed_to_read
        self.chosen_names += other.chosen_names
        self.fields |= other.fields


class JobTools(Struct, frozen=True):
    """What making runs needs from other packages, which alone can read a path or a text."""

    settings: Settings
    name: Callable[[Job, Sequence[Reading]], Naming]
    share: Callable[[JobFile, Sequence[JobFile]], None]
    """Lets the file that gives the figures take what it lacks from the others."""


def _run_files(job: Job, files: Contents, tools: JobTools) -> RunFiles:
    readings = next((file.readings for file in files.values() if file.readings), [])
    return RunFiles(job.path, tuple(member.file.path for member in files), tools.name(job, readings))


def _stepless(job: Job, files: Contents, tools: JobTools) -> Outcomes:
    """Makes a run of files without steps, if they show a crash or their path shows a run."""
    unmeasured = [file.unmeasured for file in files.values() if file.unmeasured]
    skipped = [Skipped(one.source.path, one.reason) for one in unmeasured]
    if any(one.has_other_phase for one in unmeasured):
        return Outcomes(skipped=skipped)
    run_files = _run_files(job, files, tools)
    candidate = stepless_run(run_files, unmeasured, tools.settings)
    if run_files.naming.is_run or candidate.run.status == "failed":
        return Outcomes([candidate], [Skipped(one.source.path, one.reason) for one in unmeasured if one.is_unreadable])
    return Outcomes(skipped=skipped, possible_repeats=[candidate] if candidate.marks else [])


def _same_run_in(reading: Reading, files: Sequence[FileContent]) -> list[Reading]:
    """Finds one of a log's several runs in the files of the other ranks."""
    theirs = (other for file in files for other in file.readings)
    return [other for other in theirs if other.facts.number("attempt") == reading.facts.number("attempt")]


def _where_the_others_belong(lead: FileContent) -> Reading | UnmeasuredFile:
    """Chooses which of a log's runs the errors in the other files are of: the last of those that got least far."""
    unexplained = [one for one in lead.stepless if not one.ending]
    shortest = min(reversed(lead.readings), key=lambda one: (one.finished, sum(map(len, one.ranks))))
    return (unexplained or lead.stepless)[-1] if lead.stepless else shortest


def _measured(
    job: Job, run_files: RunFiles, files: Contents, leads: Sequence[JobFile], tools: JobTools
) -> list[Candidate]:
    """Measures the runs of `leads`, a file for each rank. One file may hold many results, or several runs."""
    leading = set(leads)
    others = [member for member in files if member not in leading]
    tools.share(leads[0], others)
    for member in leads:
        for reading in files[member].readings:
            reading.file_rank = member.rank
    lead = files[leads[0]]
    other_files = [files[member].parts[-1] for member in others]
    first = lead.readings[0]
    if len(leads) > 1 and not first.is_one_of_several:
        return [measured_run(run_files, [files[member].readings[0] for member in leads], other_files, tools.settings)]
    by_name = {(first.name, first.own_model): run_files}
    blamed = _where_the_others_belong(lead) if first.is_one_of_several else None
    other_ranks = [files[member] for member in leads[1:]]
    candidates = []
    for reading in lead.readings:
        names = reading.name, reading.own_model  # which change how the path is read
        if names not in by_name:
            by_name[names] = replace(run_files, naming=tools.name(job, [reading]))
        ranks = [reading, *_same_run_in(reading, other_ranks)]
        own_others = other_files if blamed is None or blamed is reading else []
        candidate = measured_run(by_name[names], ranks, own_others, tools.settings)
        candidates.append(with_steps(candidate, reading, by_name[names], tools.settings))
    for part in lead.stepless:
        own_unmeasured = [one for one in other_files if isinstance(one, UnmeasuredFile) and blamed is part]
        candidates.append(stepless_run(run_files, [part, *own_unmeasured], tools.settings))
    return candidates


def _without_failed_launches(files: Contents) -> Contents:
    """Leaves out each launch that crashed before any step, where another trained with no error."""
    trained = {member.launch for member, file in files.items() if file.readings}
    crashed = {
        member.launch for member, file in files.items() for part in file.parts if part.ending and part.ending.failure
    }
    if not trained or trained & crashed:
        return files
    return {member: file for member, file in files.items() if member.launch not in crashed}


def _event_attempts(files: Contents) -> dict[JobFile, int]:
    """Numbers event files by attempt, so that only the last is measured. Empty for any other files."""
    readings = {member: file.readings[0] for member, file in files.items() if file.readings}
    if not all(reading.is_side_file and member.rank is None for member, reading in readings.items()):
        return {}
    numbers = attempt_numbers([reading.ranks[0] for reading in readings.values()])
    return dict.fromkeys(files, max(numbers)) | dict(zip(readings, numbers, strict=True)) if any(numbers) else {}


def _of_ranks(job: Job, all_files: Contents, tools: JobTools) -> Outcomes:
    """Makes the runs of a job with a file for each rank, or with one file.

    Only the last attempt that has steps counts.
    """
    files = _without_failed_launches(all_files)
    attempts = _event_attempts(files) or {member: member.attempt for member in files}
    failed_launches = {member.launch for member in all_files if member not in files}
    launches = len({attempts[member] for member in files}) + len(failed_launches)
    latest = max([attempts[member] for member, file in files.items() if file.readings] or attempts.values())
    later = [file.unmeasured for member, file in files.items() if attempts[member] > latest and file.unmeasured]
    files = {member: file for member, file in files.items() if attempts[member] == latest}
    preferences = {member: file.readings[0].preference() for member, file in files.items() if file.readings}
    if not preferences:
        return _stepless(job, files, tools)
    best = min(preferences.values())
    leads = [member for member, preference in preferences.items() if preference == best]
    if len(leads) > 1 and files[leads[0]].readings[0].traits.tests_hosts:  # only a test's rank 0 prints
        alone = [(Job.of_file(lead.file), {lead: files[lead]}) for lead in leads]
        return Outcomes([run for part, own in alone for run in _of_ranks(part, own, tools).candidates])
    run_files = replace(_run_files(job, files, tools), launches=launches, of_later_attempts=later)
    return Outcomes(_measured(job, run_files, files, leads, tools))


def _hold_the_same(first: Sequence[Candidate], second: Sequence[Candidate]) -> bool:
    gaps = (distance(one, other, "name") for one, other in zip(first, second, strict=True))
    return len(first) == len(second) and None not in gaps


def _of_companions(job: Job, files: Contents, tools: JobTools) -> Outcomes:
    """Makes one run of files such as `job.out` and `job.err`, led by the most trusted, unless their results differ."""

    def runs_of(lead: JobFile, others: Sequence[JobFile]) -> list[Candidate]:
        own = {member: files[member] for member in (lead, *others)}
        alone = Job.of_file(lead.file)
        return _measured(alone, _run_files(alone, own, tools), own, [lead], tools)

    measured = [member for member, file in files.items() if file.readings]
    if not measured:
        return _stepless(job, files, tools)
    measured.sort(key=lambda member: (files[member].readings[0].preference(), -member.file.size))
    followers: dict[JobFile, list[JobFile]] = {measured[0]: []}
    for member in measured[1:]:
        alone = runs_of(member, [])
        if lead := next((lead for lead in followers if _hold_the_same(runs_of(lead, []), alone)), None):
            followers[lead].append(member)
        else:
            followers[member] = []
    followers[measured[0]] += [member for member in files if member not in measured]
    return Outcomes([run for lead, others in followers.items() for run in runs_of(lead, others)])


def runs_of_job(job: Job, contents: Contents, tools: JobTools) -> Outcomes:
    files = {member: contents[member] for member in job.files}
    try:
        return _of_companions(job, files, tools) if job.has_companions else _of_ranks(job, files, tools)
    except UnreadableError as error:
        return Outcomes(skipped=[Skipped(job.path, SkipReason(str(error)))])
    except MemoryError:
        return Outcomes(skipped=[Skipped(job.path, SkipReason(TOO_LARGE))], failed_to_read=True)
