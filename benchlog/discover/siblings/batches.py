"""Whether the `b64` of a name is its batch."""

from collections.abc import Sequence

from benchlog.discover.siblings.paths import Family, stated_gpus


def _follows(batches: Sequence[int], sizes: Sequence[int]) -> str | None:
    """Names these batches: `batch_size` if it halves as the GPUs double, `global_batch` if it doubles too."""
    pairs = set(zip(batches, sizes, strict=True))
    if len(set(sizes)) < 2:
        return None
    if len({batch * size for batch, size in pairs}) == 1:
        return "batch_size"
    return "global_batch" if len({batch / size for batch, size in pairs}) == 1 else None


def guess_batches(family: Family) -> None:
    """Takes `b64` for the batch where it changes with the GPUs, or stands right after a guessed count.

    `vit_b16` is a model.
    """
    sizes = [int(path.labels.get("gpus") or stated_gpus(path) or 0) for path in family]
    if not all(sizes) or any(name.labels.keys() & {"batch_size", "global_batch"} for name in family[0].remainders()):
        return
    for column in zip(*(path.numbers for path in family), strict=True):
        batches = [int(number.digits) for _, number in column]
        if not all(number.key == "b" and number.is_glued for _, number in column) or not all(batches):
            continue
        depth, first = column[0]
        stands_after_count = family[0].is_taken(depth, (first.span[0] - 2, first.span[0]))
        label = _follows(batches, sizes) or ("batch_size" if stands_after_count else None)
        if label:
            for path, batch, (depth, number) in zip(family, batches, column, strict=True):
                path.labels[label] = batch
                path.take(depth, number.span, {label: number.place})
            return
