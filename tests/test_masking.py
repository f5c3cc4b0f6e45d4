import random
import string
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import CRASH, EXAMPLES, cli, megatron, write

from benchlog.cli import cli as main
from benchlog.masking import masked, masked_arguments, masked_around, masked_settings, masked_value
from benchlog.record import Recorder


@pytest.mark.parametrize(
    "text",
    [
        "train.py --api_key {} --lr 0.1",
        "train.py --hf-token={} x",
        "Command '['train.py', '--hf_token', '{}']' failed",
        "Namespace(wandb_key='{}', lr=0.1)",
        '"headers": [["Accept", "text"], ["x-api-key", "{}"]]',
        "headers=[('Authorization', '{}')]",
        '{{"accessToken": "{}", "a": 1}}',
        r'"{{\"client_secret\": \"{}\"}}"',
        "  hub_token ........ {}",
        "export AWS_SECRET_ACCESS_KEY={}",
        "PGPASSWORD={} psql",
        "password : {}",
        "trainer.logger.apikey: {}",
        "git clone https://{}@example.org/a.git",
        "GET https://example.org/a?x=1&token={}&y=2",
        "Authorization: {}",
        "AWS_ACCESS_KEY_ID={0} GITHUB_PAT={0} DB_PASS={0}",
        "SLACK_WEBHOOK_URL={}",
        "GET https://example.org/a?sv=1&sig={}&y=2",
        "env GITHUB_TOKEN_RO={0} NGCKEY2={0} MLFLOW_PASS={0} JWT_B={0} run",
        "secret_value: {0}, s3_creds={0}, api_key_prod={0}",
        "Invalid API key: {}",
        "token2={0} refresh_token_b={0} private_key_pem={0} credentials_json={0} bearer={0}",
        "curl -u {} https://example.org",
    ],
)
def test_a_key_is_masked_and_nothing_else(text):
    assert masked(text.format("hunter2")) == text.format("***")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("password=1234", "password=***"),
        ("api_key=123456", "api_key=***"),
        ("password='two words' a", "password='***' a"),
        ("s3://user:p@ss@host", "s3://***@host"),
        ("-H 'Authorization: Bearer abc.def'", "-H 'Authorization: ***'"),
        ("api_keys=['a', 'b'] c", "api_keys=*** c"),
        ("login hf_" + "aB" * 17, "login ***"),
        ("creds={'user': 'me', 'word': 'abc'} c", "creds=*** c"),
        ("404: https://example.org/services/T0A/B0B/" + "aB" * 12, "404: https://example.org/services/***"),
        ("POST https://example.org/api/webhooks/1/" + "aB" * 12, "POST https://example.org/api/webhooks/***"),
        ("aws: " + "aBcD1eFgH/" * 4, "aws: ***"),
        ("header: Basic aBcDeFgH==", "header: Basic ***"),
        ("wandb login a1bcdefghi2jklmnop3q now", "wandb login *** now"),
        ("shared: a1bcdefghi2jklmnop3q-its_rest", "shared: ***"),
    ],
)
def test_other_shapes_of_a_key(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "moe_token_dispatcher_type ...... alltoall",
        "num_experts_per_token=top8",
        "pad_token='<pad>' eos_token: </s>",
        "use_auth_token=True hub_token=None token=''",
        "--use_auth_token --lr 0.1",
        "max_tokens=abc monkey: banana",
        "columns=['key', 'value', 'count']",
        "ms/token: 12.5ms",
        "the token expired",
        "/scratch/Users/ProjectA/Llama2/A100/BF16/TP4/results",
        "results/llama2/a100/bf16/tp4/batch64/seed3",
        "Missing key: model.layers.0.weight, unexpected_keys=['lm_head.bias']",
        "TOKENIZER_PATH=/data/bpe MAX_TOKENS=4000000 PASSED: all",
        "git commit 3f2a9c13f2a9c13f2a9c13f2a9, image@sha256:7be04d57be04d57be04d57be0",
        "Wav2Vec2ForSequenceClassification loss 0.123456789012345678901234",
        '{"key": "run_stop", "value": null}',
        "logs/hf_llama_finetune_on_eight_A100_bf16 https://example.org/a@b",
    ],
)
def test_what_is_no_key(text):
    assert masked(text) == text


def test_a_cut_does_not_uncover_a_key():
    line = f"--api_key {'hunter2' * 30} Killed https://user:hunter2@host"
    assert masked_around(line, line.index("Killed"), before=4, length=23) == "*** Killed https://***@"


def test_arguments_and_nested_settings():
    words = ["a.py", "--token", "x y", "--key=z", "--secret", "--lr", "0.1"]
    assert masked_arguments(words) == ["a.py", "--token", "***", "--key=***", "--secret", "--lr", "0.1"]
    settings = {"db": {"password": 1234, "port": 5}, "argv": ["--token", "x"], "hub_token": None, "keys": {"a": ["x"]}}
    hidden = {"db": {"password": "***", "port": 5}, "argv": ["--token", "***"], "keys": {"a": ["***"]}}
    assert masked_settings(settings) == settings | hidden


def test_no_key_reaches_an_output_or_a_recorders_file(monkeypatch):
    steps = megatron(planned=99, header="api_key: hunter2\n", fields="token=hunter2 |")
    write("logs/a.log", steps + CRASH[:-1] + " --key hunter2\n")
    write("logs/b.log", "".join(f"launch {n}: a.py --steps {n}00 --lr 0.1 --api_key hunter2\n" for n in range(1, 6)))
    write("logs/c.log", "".join(f"api_key=hunter2 step {n} loss 2.5 dt 0.5s\n" for n in range(1, 9)))
    write("logs/d.log", "run.sh: line 3: 71 Killed (a.py --hf_token hunter2)\n")
    monkeypatch.setattr(sys, "argv", ["a.py", "--hf_token", "hunter2"])
    recorder = Recorder("logs/e", model="m", batch_size=1)
    recorder.log_params({"wandb": {"api_key": "hunter2"}})
    recorder.update(1, 0.5)
    with pytest.raises(OSError, match="hunter2"), recorder:
        raise OSError("cannot reach https://me:hunter2@example.org")
    texts = [cli(command, "--label", "api_key").output for command in ("parse", "table", "explain", "overview")]
    cli("report", "-o", "logs/e/a.html")
    texts += [file.read_text() for file in Path("logs/e").iterdir()]
    assert not [text for text in texts if "hunter2" in text]
    assert "--key ***" in texts[0]


@pytest.mark.parametrize("words", [["token", "run.py"], ["--api-key=", "run.py"], ["--token", "--fast"]])
def test_only_a_flag_without_a_value_makes_the_next_word_a_key(words):
    assert masked_arguments(words)[1] == words[1]


@pytest.mark.parametrize(
    ("name", "value", "is_masked"),
    [
        ("wandb", "a1bcdefghi2jklmnop3q", True),
        ("wandb", "a1bcdefghi2jklmnop3", False),
        ("wandb", "a1bcdefghi2jklmnopqr", False),
        ("git_commit", "a1bcdefghi2jklmnop3q", False),
        ("GITHUB_TOKEN_RO", "abc", True),
        ("MAX_TOKEN_COUNT", "512", False),
        ("aws_creds_b", "abc", True),
    ],
)
def test_a_setting_is_masked_by_its_shape_or_any_part_of_its_name(name, value, is_masked):
    assert masked_value(name, value) == ("***" if is_masked else value)


_SHAPED = "hunter2a91c77e02b4d58a6c1"
_ROWS = "".join(f"{n},{n}.5,hunter2{n % 2},{_SHAPED}{n}\n" for n in range(1, 9))
_NESTED = '{"tok/s": %d.5, "api_keys": {"wandb": "hunter2%d"}, "tracker": "' + _SHAPED + '"}\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("a.csv", "gpus,tok/s,api_key,tracker\n" + _ROWS, id="rows of results"),
        pytest.param("a.csv", "step,tok/s,api_key,tracker\n" + _ROWS, id="rows of steps"),
        pytest.param("a.txt", ("gpus,tok/s,api_key,tracker\n" + _ROWS).replace(",", "  "), id="printed results"),
        pytest.param("a.csv", "n,score,api_key,tracker\n" + _ROWS, id="rows that are refused"),
        pytest.param("a.txt", "n,score,api_key,tracker\n" + _ROWS, id="refused rows in a text file"),
        pytest.param("a.jsonl", "".join(_NESTED % (n, n) for n in (1, 2)), id="nested settings"),
        pytest.param("a.csv", f"gpus,tok/s,error\n1,1.5,\n2,,login {_SHAPED} failed\n", id="an error"),
    ],
)
def test_no_key_leaves_a_table(name, text):
    write(f"logs/{name}", text)
    write(f"other/{name}", text.replace("hunter2", "hunter2b"))
    commands = ["parse", "table", "explain", "overview", "report -o a.html", "diff logs other --all --where gpus=1"]
    texts = [CliRunner().invoke(main, command.split()).output for command in commands]
    texts += [page.read_text() for page in Path().glob("*.html")]
    assert name in texts[2]
    assert not [text for text in texts if "hunter2" in text]


@pytest.mark.parametrize(
    "line", ["auth_header: Basic hunter2{}xy==", "auth_header: Basic hunter2{}xyz=", "mlflow_pass: hunter2{}"]
)
def test_no_key_leaves_a_diff_as_a_name_or_a_value(line):
    for side in "ab":
        write(f"{side}.log", megatron(header=f"lr: 0.1\n{line.format(side)}\nseed: 1\n"))
    assert "hunter2" not in cli("diff", "a.log", "b.log", "--all", "--format", "json").output


_NAMES_OF_KEYS = ["api_key", "HF_TOKEN", "GITHUB_TOKEN_RO", "s3_creds", "client_secret_b", "DBPASS", "MY_JWT", "pw"]
_OTHER_NAMES = ["ngc", "tracker", "shard_url", "notify", "extra_args"]
_AROUND_A_KEY = ["{}", "nvapi-{}", "https://example.org/a/{}?x=1", "Bearer {}", "user:{}", "{}==", "--auth {}"]
_SETTINGS = ["{}: {}\n", "{}={}\n", "export {}={}\n", "  {} ........ {}\n", "Namespace({}='{}', lr=0.1)\n"]


def made_up_key(choose):
    """Gives a name, a value, and the part of it that must not be shown. Either the name or the shape tells the key."""
    if choose.random() < 0.5:
        key = "".join(choose.choices(string.ascii_letters, k=10))
        return choose.choice(_NAMES_OF_KEYS), key, key
    letters = choose.choice([string.ascii_letters, string.ascii_uppercase, "abcdef"])
    groups = ("".join(choose.choices(letters, k=choose.randint(6, 12))) + choose.choice(string.digits) for _ in "abc")
    key = "".join(groups)
    return choose.choice(_OTHER_NAMES), choose.choice(_AROUND_A_KEY).format(key), key


@pytest.mark.parametrize("seed", range(EXAMPLES // 2))
def test_no_made_up_key_leaves_a_header_or_a_crash(seed):
    choose, keys = random.Random(seed), []
    setting = choose.choice(_SETTINGS)
    for side in "ab":
        made_up = [made_up_key(choose) for _ in range(6)]
        keys += [key for _, _, key in made_up]
        header = "".join(setting.format(name, value) for name, value, _ in made_up[:5])
        crash = CRASH.replace("bad shape", "{}={}".format(*made_up[5]))
        write(f"logs/{side}.log", megatron(steps=8, planned=99, header=header) + crash)
    commands = ["parse", "explain", "diff logs/a.log logs/b.log --all", "diff logs/a.log logs/b.log --format json"]
    shown = "".join("".join(cli(*command.split()).output.split()) for command in commands)
    assert "ValueError" in shown
    assert [key for key in keys if key[:8] in shown or key[-8:] in shown] == []
