"""Synthetic nccl-tests output whose bandwidth is known, in the tables of several versions, and ways to disturb it."""

import re
from dataclasses import dataclass

SIZES = (8, 1 << 20, 1 << 26, 1 << 30)
LATENCY_US = 20.0


@dataclass(frozen=True)
class Table:
    titles: str
    lead: str = "sum -1"
    figures: str = "{time:.2f} {algbw:.2f} {busbw:.2f} 0"
    tail: str = ""
    rank: str = "Rank {rank:2} Group  0 Pid {pid} on {host:>10} device {slot:2} [0000:{slot:02x}:00] {device}"
    names_its_program: bool = False


_NEW = "time algbw busbw #wrong"
_OLD = {
    "figures": "{time:.2f} {algbw:.2f} {busbw:.2f} 2e-07",
    "rank": " Rank {rank:2} Pid {pid} on {host:>10} device {slot:2} [0x{slot:02x}] {device}",
}
TABLES = {
    "current": Table(f"size count type redop root {_NEW} {_NEW}", names_its_program=True),
    "unnamed": Table(f"size count type redop root {_NEW} {_NEW}"),
    "unchecked": Table(f"size count type redop root {_NEW} {_NEW}", figures="{time:.2f} {algbw:.2f} {busbw:.2f} N/A"),
    "blank op": Table(f"size count type redop root {_NEW} {_NEW}", lead="-1"),
    "cpu time": Table(f"size count type redop root cpu{_NEW} cpu{_NEW}"),
    "timestamps": Table(f"size count type redop root {_NEW} {_NEW} timestamp", tail="2026-01-05 10:00:00"),
    "algorithms": Table(f"size count type redop root {_NEW} {_NEW} algo proto nchannels", tail="RING LL 16"),
    "per iteration": Table(
        "size count type redop root" + f" {_NEW} i_min i_max i_p99 i_cv%" * 2,
        figures="{time:.2f} {algbw:.2f} {busbw:.2f} 0 900.00 999.00 990.00 1.50",
    ),
    "old": Table("size count type redop" + " time algbw busbw error" * 2, lead="sum", **_OLD),
    "old, no op": Table("size count type" + " time algbw busbw error" * 2, lead="", **_OLD),
    "old, root": Table("size count type root" + " time algbw busbw error" * 2, lead="0", **_OLD),
    "first": Table(
        "bytes N type op" + " time algbw busbw res" * 2,
        lead="sum",
        figures="{ms:.3f} {algbw:.2f} {busbw:.2f} 1e-07",
        rank=" Rank {rank:2} on {host:>10} device {slot:2} [0x{slot:02x}] {device}",
    ),
}


def _spaced(text):
    return "".join(f"  {cell:>6}" for cell in text.split())


def nccl_test(
    peak=100.0,
    hosts=("gpu-a", "gpu-b"),
    collective="all_reduce",
    each=2,
    table="current",
    sizes=SIZES,
    device="NVIDIA H100 80GB HBM3",
    dtypes=("float",),
):
    """The largest size reaches `peak` out of place. In place is a tenth faster, so that a mix-up shows."""
    style, gpus = TABLES[table], each * len(hosts)
    factor = 2 * (gpus - 1) / gpus or 1
    lines = [f"# Collective test starting: {collective}_perf"] * style.names_its_program
    lines += [
        f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: 2(factor) iters: 20",
        "# Using devices",
    ]
    for rank in range(gpus):
        place = {"rank": rank, "pid": 700 + rank, "host": hosts[rank // each], "slot": rank % each}
        lines.append("#  " + style.rank.format(**place, device=device))
    lines += ["#", "#        out-of-place        in-place", "#" + _spaced(style.titles), "#  (B)  (elements)  (us)"]
    slope = (sizes[-1] * factor / peak / 1000 - LATENCY_US) / sizes[-1]
    busbws = []
    for dtype in dtypes:
        for size in sizes:
            row = f"{size:12}  {size // 4:12}  {dtype:>8}{_spaced(style.lead)}"
            for time in (LATENCY_US + slope * size, (LATENCY_US + slope * size) / 1.1):
                busbws.append(busbw := size / time / 1000 * factor)
                row += _spaced(style.figures.format(time=time, ms=time / 1000, algbw=busbw / factor, busbw=busbw))
            lines.append(row + _spaced(style.tail))
    lines += ["# Out of bounds values : 0 OK", f"# Avg bus bandwidth    : {sum(busbws) / len(busbws):g} ", "#"]
    lines += [f"# Collective test concluded: {collective}_perf"] * style.names_its_program
    return "\n".join(lines) + "\n"


def with_curve(busbws, hosts=("gpu-a", "gpu-b"), first_size=1 << 20):
    """A test with these bus bandwidths, at sizes that double."""
    sizes = [first_size << index for index in range(len(busbws))]
    head = nccl_test(hosts=hosts, sizes=sizes).partition("(us)\n")[0]
    rows = (
        f"{size:12} {size // 4} float sum -1" + f" 50.00 {busbw:.2f} {busbw:.2f} 0" * 2
        for size, busbw in zip(sizes, busbws, strict=True)
    )
    return "\n".join([f"{head}(us)", *rows, f"# Avg bus bandwidth    : {sum(busbws) / len(busbws):g} \n"])


def failure_on(host, what="NCCL failure"):
    return f"{host}: Test {what} common.cu:401 'remote process exited'\n .. {host} pid 7: Test failure common.cu:600\n"


def failed_test(hosts=("gpu-a", "gpu-b"), **options):
    """It lists its devices, and fails before its table."""
    return nccl_test(hosts=hosts, **options).partition("#\n")[0] + failure_on(hosts[0])


def without_ranks(text):
    return "".join(line for line in text.splitlines(keepends=True) if "Rank" not in line)


def _prefixed(prefix):
    return lambda text: re.sub(r"(?m)^(?=.)", prefix, text)


def _inside_rows(insert):
    """Puts something before each set of figures, where the program flushes its output."""
    return lambda text: re.sub(r"(?=  +\d+\.\d+ +\d+\.\d+ +\d+\.\d+ +(?:0|N/A|\de-07)\s)(?<=\S)", insert, text)


_NCCL_LINE = "gpu-b:701:733 [1] NCCL INFO Channel 00/0 : 1[1] -> 0[0] [receive] via NET/IB/0 4 2 8\n"
HARMLESS = {
    "none": str,
    "srun": _prefixed(" 0: "),
    "mpirun": _prefixed("[1,0]<stdout>:"),
    "pdsh": _prefixed("gpu1: "),
    "kubectl": _prefixed("2026-01-05T10:00:00.123456789Z "),
    "tags inside rows": lambda text: _inside_rows("[1,0]<stdout>:")(_prefixed("[1,0]<stdout>:")(text)),
    "NCCL between rows": lambda text: text.replace("\n", f"\n{_NCCL_LINE}"),
    "NCCL inside rows": _inside_rows(_NCCL_LINE),
    "stamped NCCL inside rows": _inside_rows(f"[2026-01-05 10:00:00] {_NCCL_LINE}"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "one space": lambda text: re.sub(" +", " ", text),
    "ends with its average": lambda text: text[: text.rindex(" \n#\n")],
}
