"""The logs in here are synthetic."""

import pytest
from helpers import CRASH

from benchlog.read.dumps.values import dumps_of


def settings_of(text):
    return {name: value for dump in dumps_of(text) for name, value in dump.values.items()}


SHAPES = {
    "namespace": (
        "Namespace(amp=True, size=[3, 224], note='a, b=(c', hook=<function f.<locals>.g at 0x1f>)",
        {"amp": "True", "size": "[3, 224]", "note": "a, b=(c", "hook": "<function f.<locals>.g at 0x1f>"},
    ),
    "config class": (
        "Setting up with OptimConfig(lr=0.1, inner=Adam(eps=1e-08), hooks={})",
        {"OptimConfig.lr": "0.1", "OptimConfig.inner": "Adam", "OptimConfig.inner.eps": "1e-08", "OptimConfig.hooks": "{}"},
    ),
    "dllogger": (
        "DLL 2025-01-02 03:04:05.6 - PARAMETER amp : True  num workers : 8  size : [3, 4] ",
        {"amp": "True", "num workers": "8", "size": "[3, 4]"},
    ),
    "dllogger as JSON": (
        'DLLL {"elapsedtime": "0.1", "type": "LOG", "step": "PARAMETER", "data": {"amp": true, "net": {"depth": 5}}}\n'
        'DLLL {"elapsedtime": "0.2", "type": "METADATA", "metric": "ips", "metadata": {"unit": "images/s"}}',
        {"amp": "true", "net.depth": "5"},
    ),
    "indented": (
        "Train :\n    loader :\n        workers : 8\n    size : [3, 4]\nEval:\n  workers: 2\n  betas:\n  - 0.9\n  - 0.95\nfp16: yes",
        {"Train.loader.workers": "8", "Train.size": "[3, 4]", "Eval.workers": "2", "Eval.betas": "0.9, 0.95", "fp16": "yes"},
    ),
    "command": (
        "+ A=1 torchrun --standalone --nproc 8 -m pkg.train --train.seq=128 --compile --data a b --lr -1 opt.kind=sgd > out",
        {"A": "1", "standalone": "true", "nproc": "8", "script": "pkg.train", "train.seq": "128", "compile": "true"}
        | {"data": "a b", "lr": "-1", "opt.kind": "sgd"},
    ),
    "command over lines": (
        "python tools/train.py --fp16 \\\n    --batch 4 \\\n    model.depth=5",
        {"script": "train.py", "fp16": "true", "batch": "4", "model.depth": "5"},
    ),
    "command as a list": (
        "spawned: ['/bin/python', '-u', 'go.py', '--batch', '4', '--amp=O2']",
        {"script": "go.py", "batch": "4", "amp": "O2"},
    ),
    "table": (
        "  batch ........ 2.......updated\n  a_name_that_fills_the_row . 0\n  a_name_that_overfills_the_row  []\n"
        "  zero .... stage=3 offload=Offload(device='cpu') pin=True\n  aio .... {'depth': 8}",
        {"batch": "2", "a_name_that_fills_the_row": "0", "a_name_that_overfills_the_row": "[]", "aio.depth": "8"}
        | {"zero.stage": "3", "zero.offload": "Offload", "zero.offload.device": "cpu", "zero.pin": "True"},
    ),
    "environment": (
        "+ export A=1\n+ A=2\n[launch.py:1:main] 0 NCCL_IB_DISABLE=1\nn:1:1 [0] NCCL INFO NCCL_ALGO set by environment to Ring.",
        {"A": "2", "NCCL_IB_DISABLE": "1", "NCCL_ALGO": "Ring"},
    ),
    "versions": (
        "NCCL version 2.29.7+cuda13.1\nGPU 0,1: NVIDIA A100\nPyTorch: 2.0.1+cu117",
        {"NCCL version": "2.29.7+cuda13.1", "GPU": "NVIDIA A100", "PyTorch": "2.0.1+cu117"},
    ),
    "prose": (
        "using world size: 8, data-parallel size: 4\n  Num Epochs = 3\nMesh is pp=1, tp=2",
        {"using world size": "8", "data-parallel size": "4", "Num Epochs": "3", "pp": "1", "tp": "2"},
    ),
    "tree": (
        "├── data\n│   └── size: 64\n│       aug:\n│       - crop\n│\n└── seed\n    └── 0",
        {"data.size": "64", "data.aug": "crop", "seed": "0"},
    ),
    "columns": (
        "-------  ----\nPyTorch  1.10 @/opt\nGPU 0,1  A100\n-------  ----\nno  more",
        {"PyTorch": "1.10 @/opt", "GPU": "A100"},
    ),
    "params": ("Config param scan_layers: True\nConfig param attention: flash", {"scan_layers": "True", "Config param attention": "flash"}),
    "mlperf": (':::MLLOG {"time_ms": 5, "key": "global_batch_size", "value": 64, "metadata": {}}', {"global_batch_size": "64"}),
    "python over lines": (
        "net = dict(\n    depth=50,\n    mean=[\n        1,\n        2,\n    ],\n    head=dict(k=1))\nsteps = [\n    dict(a=1),\n    dict(a=2)\n]\nfp16 = None",
        {"net.depth": "50", "net.mean": "[1, 2, ]", "net.head.k": "1", "steps": "[dict(a=1), dict(a=2)]", "fp16": "None"},
    ),
    "training arguments": (
        "parameters TrainingArguments(\nfp16=True,\nfsdp=[],\nkind=Interval.NO,\n)",
        {"fp16": "True", "fsdp": "[]", "kind": "Interval.NO"},
    ),
    "json": (
        'Model config BertConfig {\n  "ids": {\n    "0": "no"\n  },\n  "layers": 12\n}',
        {"BertConfig.ids.0": "no", "BertConfig.layers": "12"},
    ),
    "pprint": (
        "{'actor': {'offload': False,\n           'size': 4},\n 'nodes': 2}",
        {"actor.offload": "False", "actor.size": "4", "nodes": "2"},
    ),
}  # fmt: skip
PREFIXES = [
    "",
    "[default0]:",
    "[rank3]:",
    "[1,0]<stdout>:",
    "(TaskRunner pid=77) ",
    "2025-03-04T10:00:07.1234567Z ",
    "2025-03-04 10:00:07,123 - app.train - INFO - ",
    "[2025/03/04 10:00:07] ppcls INFO: ",
    "[03/04 10:00:07 d2.engine]: ",
    "2025-03-04 10:00:07.123 | INFO     | __main__:main:12 - ",
    "I0304 10:00:07.123456 4242 train.py:59] ",
    "INFO:app.train:",
    "[INFO|trainer.py:24] 2025-03-04 10:00:07,123 >> ",
    "Training: 2025-03-04 10:00:07,123 - ",
]


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_behind_each_prefix(shape, prefix):
    text, expected = SHAPES[shape]
    assert settings_of("\n".join(prefix + line for line in text.split("\n"))) == expected


@pytest.mark.parametrize("labels", [(" 0: ", "12: "), ("node-1: ", "node-2: "), ("[rank0]:", "[rank1]:")])
@pytest.mark.parametrize("shape", ["indented", "python over lines", "json", "table"])
def test_two_processes_that_take_turns(shape, labels):
    text, expected = SHAPES[shape]
    assert settings_of("\n".join(label + line for line in text.split("\n") for label in labels)) == expected


@pytest.mark.parametrize("shape", ["indented", "python over lines", "json", "table", "training arguments", "pprint"])
def test_another_process_that_breaks_in_anywhere(shape):
    text, expected = SHAPES[shape]
    lines = text.split("\n")
    for at in range(1, len(lines)):
        assert settings_of("\n".join([*lines[:at], "Loading the data set now", *lines[at:]])) == expected


def test_a_dump_that_is_cut_off_gives_what_it_has_and_takes_nothing_of_the_next():
    text = "Namespace(a=1, b=dict(c=2, d=[3,\n  size ..... 4\n  depth .... 5"
    assert settings_of(text) == {"a": "1", "b.c": "2", "size": "4", "depth": "5"}


@pytest.mark.parametrize(
    "text",
    [
        "    50K .......... .......... 10% 1.2M 3s",
        "Net(\n  (fc): Linear(in_features=4, bias=True)\n)",
        "{'loss': 2.8383, 'grad_norm': 1.2, 'epoch': 0.12}",
        "Loading shards:  50%|#####     | 1/2 [00:01<00:01, n=1]",
        CRASH.replace("go()", "go(size=4)").replace("ValueError: bad shape", "KeyboardInterrupt"),
        "a.py:3: UserWarning: pass weights=None\n  size = f(a)",
        "used=1\nused=2\nused=3".replace("used", "memory used"),
    ],
)
def test_what_holds_no_settings(text):
    assert settings_of(text) == {}


def test_a_row_with_an_empty_value():
    assert settings_of("  suffix ........ \ntraining ...") == {"suffix": ""}


def test_rays_count_of_a_repeated_line_is_no_part_of_it():
    assert settings_of("(Worker pid=7) size: 4 [repeated 3x across cluster]") == {"size": "4"}


def test_rows_between_bars():
    assert settings_of("| batch size | 4 |\n| amp   | O2  |\n| a | b | c |") == {"batch size": "4", "amp": "O2"}


def test_text_is_never_evaluated(tmp_path):
    call = f"__import__('os').mkdir('{tmp_path}/made')"
    assert settings_of(f"Namespace(a={call}, b=9**9**9)") == {"a": call, "b": "9**9**9"}
    assert not (tmp_path / "made").exists()


def test_nesting_has_a_limit_and_no_recursion():
    (name,) = settings_of("cfg = " + "dict(a=" * 5000 + "1" + ")" * 5000)
    assert name.count(".") < 40


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("optimizer: {'lr': 1, 'eps': 2, 'amp': 3}", {"optimizer.lr": "1", "optimizer.eps": "2", "optimizer.amp": "3"}),
        ("config: {'lr': 1, 'eps': 2, 'amp': 3}", {"lr": "1", "eps": "2", "amp": "3"}),
        ("  a ..... [1,\n 2]\n  b ..... 3\n  c ..... 4", {"a": "[1, 2]", "b": "3", "c": "4"}),
        ("  a ..... (none\n  b ..... x,\n  c ..... 4", {"a": "(none", "b": "x,", "c": "4"}),
    ],
)
def test_what_opens_a_section_or_a_list(text, settings):
    assert settings_of(text + "\n") == settings


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("ready with dict(lr=1, eps=2)", {"lr": "1", "eps": "2"}),
        ("Namespace(lr=1, eps=2) world size: 8", {"lr": "1", "eps": "2", "world size": "8"}),
        ("optimizer = {'lr': 1, 'eps': 2}", {"optimizer.lr": "1", "optimizer.eps": "2"}),
        ("a: 1\nb: 'x: 1, y: 2'\nc: 3", {"a": "1", "b": "x: 1, y: 2", "c": "3"}),
        ("a:\n  b:\n  - 1\n   c: 2\n  d: 3", {"a.b": "1", "a.b.c": "2", "a.d": "3"}),
    ],
)
def test_where_a_literal_or_a_row_begins_and_ends(text, settings):
    assert settings_of(text + "\n") == settings


@pytest.mark.parametrize(("values", "setting"), [("1", "1"), ("2 1 2", "1, 2"), ("1 2 3", None)])
def test_a_name_in_prose_with_over_two_values_is_measured(values, setting):
    text = "".join(f"the mesh is ready with tp={value}, pp=1\n" for value in values.split())
    assert settings_of(text).get("tp") == setting


def test_a_table_that_begins_again_is_another_dump():
    table = "  size ..... {}\n  depth .... 2\n"
    assert [dump.values["size"] for dump in dumps_of(table.format(8) + table.format(4))] == ["8", "4"]


def test_a_row_with_several_values_is_no_part_of_an_outline():
    settings = settings_of("a: 1\nb: 2\nc: 3\ntp: 4, pp: 5\n")
    assert (settings["tp"], settings["pp"]) == ("4", "5")


def test_a_command_as_a_list_begins_at_its_bracket():
    assert settings_of("cmd=['python', 'go.py', '--batch', '4']\n") == {"script": "go.py", "batch": "4"}


@pytest.mark.parametrize(("line", "count"), [("{'loss': 'mse', 'lr': 0.001}", 2), ("{'loss': 1.234, 'lr': 0.001}", 0)])
def test_a_literal_with_a_measured_loss_is_a_steps_record(line, count):
    assert len(settings_of(line + "\n")) == count


def test_flags_in_a_sentence_are_settings():
    assert settings_of("now running with --batch 8 --fp16\n") == {"batch": "8", "fp16": "true"}


@pytest.mark.parametrize(("lines_between", "dumps"), [(2, 1), (3, 2)])
def test_an_outline_goes_on_after_two_other_lines(lines_between, dumps):
    text = "a: 1\nb: 2\nc: 3\n" + "please wait\n" * lines_between + "d: 4\ne: 5\nf: 6\n"
    assert [dump.shape for dump in dumps_of(text)].count("indented") == dumps


def test_a_literal_that_has_closed_takes_no_more_lines():
    assert settings_of("OptimConfig(lr=1, eps=2)\ndepth=3, width=4\n").keys() == {
        "OptimConfig.lr",
        "OptimConfig.eps",
        "depth",
        "width",
    }


def test_a_parameter_of_dllogger_may_hold_a_whole_namespace():
    found = settings_of('DLL 2025-01-02 03:04:05.6 - PARAMETER Config : ["Namespace(amp=True, workers=8)"] ')
    assert (found["amp"], found["workers"]) == ("True", "8")
