"""The entry point of the `benchlog` command."""

import gc
import os
import signal
import sys

from benchlog.scratch import clean_up_and_die


def main() -> None:
    # benchlog multiplies no large matrix, and starting BLAS threads is a third of numpy's import time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Reading makes millions of short-lived objects and almost no cycles.
    gc.set_threshold(4_000_000)
    # Once glibc has freed a buffer this large, it reuses the memory of each block of text and stops returning it.
    bytes(4 << 20)
    signal.signal(signal.SIGTERM, clean_up_and_die)
    try:
        from benchlog.cli import cli

        cli(prog_name="benchlog")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # spares the collection at exit


if __name__ == "__main__":
    main()
