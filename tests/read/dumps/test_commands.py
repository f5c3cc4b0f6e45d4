import pytest

from benchlog.read.dumps.commands import is_command, settings_of_command


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("train.py --sizes 1 2 --amp", {"script": "train.py", "sizes": "1 2", "amp": "true"}),
        ("torchrun --nnodes 2 launch --lr -0.5", {"nnodes": "2", "lr": "-0.5"}),
        ("torchrun --standalone bin/train.py", {"standalone": "true", "script": "train.py"}),
        ("train.py --amp | tee out", {"script": "train.py", "amp": "true"}),
        ("train.py --amp optim.kind=sgd", {"script": "train.py", "amp": "true", "optim.kind": "sgd"}),
        ("train.py --opt kind=sgd lr=1", {"script": "train.py", "opt": "kind=sgd", "lr": "1"}),
        ("python -m train --sizes 1 2 -b 64 -k word -x 1234", {"script": "train", "sizes": "1 2", "-b": "64"}),
        ("cmd = ['python', 'a.py', '--lr=1', '--name', 'x']", {"script": "a.py", "lr": "1", "name": "'x'"}),
    ],
)
def test_the_settings_of_a_command(line, expected):
    assert {setting.key: setting.value for setting in settings_of_command(line)} == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  --lr 1", True),
        ("python a.py --lr 1", True),
        ("python a.py optim.lr=1", True),
        ("python a.py lr=1", False),
        ("+ python a.py lr=1", True),
        ("try --fp16", False),
    ],
)
def test_what_is_a_command(line, expected):
    assert is_command(line) == expected
