"""The entry point of the `benchlog` command."""

import os
import sys


def main() -> None:
    # benchlog does no linear algebra, and starting BLAS threads is a third of numpy's import time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from benchlog.cli import cli

        cli(prog_name="benchlog")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
