"""nccl-tests and rccl-tests: `rows` reads a table, `splitting` finds the tests of a file, and `reader` words them."""
