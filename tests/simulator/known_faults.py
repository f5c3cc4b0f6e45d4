"""The cases that are expected to fail for some jobs, by writer and variation, each with its fault."""

from simulator.writers import FORMATS

_DECIMAL_COMMA = "a number in a line is read only up to its decimal comma, or that is taken for a thousands mark"
_EVALUATION = "an evaluation that the log announces is held against its step times"
_FAST_PATH = "the fast path places a record at its line's end, so that its numbers pass for a rank's prefix"

KNOWN_FAULTS = {
    **{(name, "decimal comma"): _DECIMAL_COMMA for name in [*FORMATS, "trainer summary"]},
    **{
        (name, "pauses"): _EVALUATION
        for name in ("megatron", "torchtitan", "paddlenlp", "detectron2", "olmo", "deepspeed 0.6")
    },
    **{(name, "restart"): _FAST_PATH for name in ("neox", "tf-cnn", "tf-timehistory")},
    ("trainer bar", "restart"): "a second bar is not seen to be a restart",
    ("interval's time", "interleaving"): "after a lost line, an interval's time is spread over two intervals",
    ("csv", "time of day"): "a column of whole seconds of the day is taken for step times",
}
