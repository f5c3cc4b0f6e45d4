"""One module for each kind of file. A format file names its module in `reader`."""
