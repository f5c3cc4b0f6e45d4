"""The results of benchmark tools such as vLLM's, whose data files say what each of their fields is.

`finding` cuts a file into results, `naming` gives their fields benchlog's names, and `reader` makes readings of those.
"""
