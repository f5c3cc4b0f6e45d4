"""A bare number that the logs show to be the size: the log `concise_4` says `I am rank 0 of 4`."""

from benchlog.discover.siblings.paths import Family


def guess_logged_sizes(family: Family) -> None:
    """Takes a number for the GPUs, if each log that gives a figure states that count, and the counts differ."""
    logged = [path.logged_gpus for path in family]
    if len(set(logged) - {None}) < 2 or any("gpus" in path.labels for path in family):
        return
    for column in zip(*(path.numbers for path in family), strict=True):
        values = [int(found.field.digits) for found in column]
        if all(value and gpus in (None, value) for value, gpus in zip(values, logged, strict=True)):
            for path, value, (depth, number) in zip(family, values, column, strict=True):
                path.labels["gpus"] = value
                path.take(depth, number.place, {"gpus": number.place})
            return
