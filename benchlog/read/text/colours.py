"""Terminal control codes, such as colours: ESC, `[`, parameters, and a letter."""

import string

import numpy as np

from benchlog.stats import Flags

_ESC = "\x1b"
_LONGEST_CODE = 64


def _table_of(characters: str) -> Flags:
    table = np.zeros(256, np.bool_)
    table[list(characters.encode())] = True
    return table


_IS_PARAMETER = _table_of(string.digits + ";?")
_IS_LETTER = _table_of(string.ascii_letters)


def without_colours(text: str) -> str:
    """A code that was cut off before its letter goes too.

    Some logs colour every field. All codes are therefore walked at once, which is twice as quick as `re.sub`.
    """
    if _ESC not in text:
        return text
    data = np.frombuffer(f"{text}\n".encode(errors="surrogatepass"), np.uint8)  # the newline ends any code
    starts = np.flatnonzero(data == ord(_ESC))
    starts = starts[data.take(starts + 1) == ord("[")]
    is_kept = np.ones(len(data), np.bool_)
    is_kept[starts] = is_kept[starts + 1] = is_kept[-1] = False
    places = starts + 2
    for _ in range(_LONGEST_CODE):
        if not len(places):
            break
        characters = data.take(places)
        is_kept[places[_IS_LETTER.take(characters)]] = False
        places = places[_IS_PARAMETER.take(characters)]
        is_kept[places] = False
        places += 1
    return data[is_kept].tobytes().decode(errors="surrogatepass")
