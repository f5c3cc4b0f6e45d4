"""The one mask for keys, passwords and credentials, which all text from a log or a command line passes.

A key is known by its name, as in `hub_token=abc`, by its place, as in a webhook's URL, or by its shape.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

MASK = "***"

_WORD_OF_A_KEY = r"(?i)token|key|secret|pass|pw|cred|signature|auth|cookie|pat(?![a-z])|webhook|jwt|bearer"
"""Every name of a key has one of these, and they are quick to search for."""
_KEY_NAME = (
    r"(?:^| )(?:(?:api|auth|access|secret|private|hf|hub)?(?:token\d*|keys?)|pwd?|credentials?|signature"
    r"|auth(?:orization)?|cookie|webhook(?: url)?|access key id|git\w* pat|jwt|bearer|token value"
    r"|(?:db|\w*sql|redis|smtp|proxy|user|admin|registry|mlflow) pass)$"
    r"|(?:passwd|passphrase)$"
)
# In lower case, `token`, `key` and `pass` stand inside many names of a model. In capitals they are variables.
_KEY_ANYWHERE_IN_NAME = (
    r"(?i:secret|password|creds|credential"
    r"|(?:(?:api|access|private)[_-]?key|(?:hf|auth|access|refresh)[_-]?token)[_\d-])"
    r"|TOKEN(?!S|IZ)|KEY(?!WORD)|(?<!BY)PASS(?!E[DS])|JWT"
)
_TOKEN_OF_A_MODEL = (
    r"(?:^| )(?:per|pad|[be]os|eo[dt]|unk|sep|cls|mask|first|next|last|new|start|end|stop|image|special) token$"
)
_KEY_OF_A_MAPPING = r"(?i)(?<![a-z])(?:missing|unexpected|unknown|unused|mismatched|duplicate)[ _]keys?$"
_QUOTE = r"""\\?["']"""
# A quoted or bracketed value is taken whole, so that no part of a secret stays behind a space or a comma.
_VALUE = (
    r"""(?P<value>\\"[^"\n]*"|"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|\{[^}\n]*\}"""
    r"|(?:Bearer |Basic |Token )?[^\s,;&)}\]]+)"
)
# `name=value`, `"name": value` and `name ..... value`; and for a flag, `--name value` and `'--name', 'value'`.
_ASSIGNED = rf"(?:{_QUOTE})?(?: \.{{2,}} |[ \t]*[=:][ \t]*){_VALUE}"
_BEHIND_FLAG = rf"(?:{_QUOTE}, *|[ \t]+)(?!(?:{_QUOTE})?--){_VALUE}"
# `["x-api-key", "value"]`, as aiperf stores its headers.
_SECOND_OF_PAIR = rf"{_QUOTE},\s*(?={_QUOTE}){_VALUE}(?=\s*[\])])"
_SAYS_NOTHING = r"(?i:true|false|none|null|)"
_FIGURE = r"-?\d{1,5}|-?\d*\.\d+(?:e[-+]?\d+)?[a-z%/]{0,4}"
# These need not have three groups of digits: a random key of 24 characters has fewer one time in four.
_EVIDENT_KEY = (
    r"(?<=://)[^\s/'\"]+(?=@)"
    r"|(?<=[?&]sig=)[^\s&'\"]+"
    r"|(?<=Bearer )[\w.~+/=-]{8,}|(?<=Basic )[\w+/]{8,}=+"
    r"|(?<=curl -u )\S+|\b\d{8,10}:AA[\w-]{20,}"
    r"|(?:(?<=/webhooks/)|(?<=/webhook/)|(?<=/webhookb2/)|(?<=/services/)(?=T\w+/B)|(?<=/bot)(?=\d+:))[\w:/@-]{16,}"
    r"|\b(?:hf_|gh[opsu]_|github_pat_|sk-(?:[a-z\d]+-)*)(?=[A-Za-z\d]{20})[\w-]+"
    r"|\b(?:glpat-|nvapi-|xox[abp]-|AIza|AKIA|ASIA|eyJ)[\w.-]{16,}"
)
_NAME_OF_A_DIGEST = r"(?i)commit|hash|sha(?![a-z])|version|revision"
_NAME_IN_FRONT = r"""[\w.-]+(?: \.{2,} |["'\\ \t=:/]*)$"""
# Base64 puts marks into a key. The pieces beside a random run go with it.
_LONG_WORD = r"[\w+-]{20,}"
_BASE64 = r"(?<![\w./-])(?!/)[A-Za-z\d+/]{32,}+(?![\w.-])"
_LEAST_CAPITALS = 8  # 32 random characters have 13, and a path has few
_UNBROKEN_RUN = r"[A-Za-z\d]{20,}"
_LEAST_GROUPS_OF_DIGITS = 3  # a judgement: a name that people make up, such as `resnet50v2`, has fewer
_LONGEST_NAME = 100  # bounds the search around a word such as `token`
_SEARCHED_AROUND = 4000  # a key's name may stand outside the excerpt, but a line of megabytes is not searched whole


@lru_cache(maxsize=1024)  # a table asks for each of a column's values
def _names_a_key(name: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()
    if re.search(_TOKEN_OF_A_MODEL, words) or re.search(_KEY_OF_A_MAPPING, name):
        return False
    return bool(re.search(_KEY_NAME, words) or re.search(_KEY_ANYWHERE_IN_NAME, name))


def _is_key(name: str, value: str) -> bool:
    """Whether a setting holds a key. A small number is a figure, as in `ms/token: 12.5`, unless it is a password."""
    if not _names_a_key(name) or re.fullmatch(_SAYS_NOTHING, value):
        return False
    return "pass" in name.lower() or not re.fullmatch(_FIGURE, value)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LONGEST_NAME) : match.start()]


def _key_behind(word: re.Match[str]) -> tuple[int, int] | None:
    """Finds the key behind the name that holds this word, as in `hub_token="abc"`. The span leaves out the quotes."""
    text = word.string
    rest = re.split(r"[^\w-]", text[word.start() : word.end() + _LONGEST_NAME])[0]
    name, name_end = re.split(r"[^\w.-]", _before(word))[-1] + rest, word.start() + len(rest)
    found = re.compile(_ASSIGNED).match(text, name_end)
    if not found and name.startswith("-"):
        found = re.compile(_BEHIND_FLAG).match(text, name_end)
    found = found or re.compile(_SECOND_OF_PAIR).match(text, name_end)
    if not found or text.startswith(', "value":', found.end()):  # as in MLPerf's {"key": "run_stop", "value": null}
        return None
    value = found["value"].strip("\\\"'")
    if re.search(_KEY_OF_A_MAPPING, _before(word) + rest) or not _is_key(name, value):
        return None
    start = found.start("value") + found["value"].find(value)
    return start, start + len(value)


def _masked_if_random(word: re.Match[str], name: str) -> str:
    """Masks a word that has the shape of a key, unless its own name or that of its setting says that it is a digest."""
    runs = re.findall(_UNBROKEN_RUN, word[0])
    if all(len(re.findall(r"\d+", run)) < _LEAST_GROUPS_OF_DIGITS for run in runs):
        return word[0]
    in_front = re.search(_NAME_IN_FRONT, _before(word))
    return word[0] if re.search(_NAME_OF_A_DIGEST, f"{name} {in_front[0] if in_front else ''}") else MASK


def _masked_if_base64(word: re.Match[str]) -> str:
    """Masks a key that slashes break into short runs, as they do an AWS secret."""
    has_both_cases = min(len(re.findall(case, word[0])) for case in ("[A-Z]", "[a-z]")) >= _LEAST_CAPITALS
    is_random = has_both_cases and len(re.findall(r"\d+", word[0])) >= _LEAST_GROUPS_OF_DIGITS
    return MASK if "/" in word[0] and is_random else word[0]


def masked(text: str, name: str = "") -> str:
    """Puts the mask for each key in a text. `name` is that of the setting whose value the text is."""
    pieces, done = [], 0
    for word in re.finditer(_WORD_OF_A_KEY, text):
        if word.start() >= done and (span := _key_behind(word)):
            pieces += [text[done : span[0]], MASK]
            done = span[1]
    text = re.sub(_EVIDENT_KEY, MASK, "".join([*pieces, text[done:]]))
    text = re.sub(_BASE64, _masked_if_base64, text)
    return re.sub(_LONG_WORD, lambda word: _masked_if_random(word, name), text)


def masked_around(line: str, column: int, *, before: int, length: int) -> str:
    """Cuts a part out of a line, from `before` characters ahead of a column.

    It is masked first, since a cut may hide a key's name.
    """
    start = max(0, column - _SEARCHED_AROUND)
    first = max(0, len(masked(line[start:column])) - before)
    return masked(line[start : column + _SEARCHED_AROUND])[first : first + length]


def masked_value(name: str, value: str) -> str:
    """Masks a setting's value: all of it if any part of the name is a key's, as in `api_keys.openai`."""
    is_named = any(_is_key(part, value) for part in dict.fromkeys([name, *name.split(".")]))
    return MASK if is_named else masked(value, name)


def masked_arguments(words: Sequence[str]) -> list[str]:
    """Masks a command line, in which a key may be the word after its flag."""
    flags = [word if word.startswith("-") and "=" not in word else "" for word in ("", *words)]
    return [masked_value("" if word.startswith("--") else flag, word) for flag, word in zip(flags, words, strict=False)]


def masked_settings(value: object, name: str = "") -> object:
    """Masks settings as JSON holds them, at any depth."""
    if isinstance(value, Mapping):
        return {key: masked_settings(one, f"{name}.{key}") for key, one in value.items()}
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return [masked_value(name, word) for word in masked_arguments(value)]
    if isinstance(value, list):
        return [masked_settings(one, name) for one in value]
    if isinstance(value, str):
        return masked_value(name, value)
    return MASK if _is_key(name.rpartition(".")[2], str(value)) else value
