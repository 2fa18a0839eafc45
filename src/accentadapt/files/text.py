"""Files to text, and text to labels."""

import codecs
import io
import re
import unicodedata
from pathlib import Path

import chardet

from accentadapt.errors import InputError, quoted
from accentadapt.files.limits import check_size

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# A few bytes cannot tell one older encoding from another. So they are kept, as characters of a private block, and
# matter only if they turn up in a label that is used.
_KEPT_BYTES = 0x10FF00
_IN_DOUBT = re.compile("[\U0010ff00-\U0010ffff\ufffd]")
_LIKELY = ("windows-1252", "mac-roman")


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(_KEPT_BYTES + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("accentadapt", _keep_bytes)


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            "cannot read this file, as it is not there. Check its name and folder. If a study file was moved, the "
            "files that it names must move with it."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read this file ({getattr(error, 'strerror', error)}). Check its name and folder."
        ) from None


def open_text(data: bytes, encoding: str | None = None) -> io.TextIOWrapper:
    """The text, with any kind of line end. The `encoding` is for bytes that are not Unicode."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE, no_match_encoding="ascii")
    name = found["encoding"] if found["encoding"] not in (None, "ascii") else encoding or "utf-8"
    text = io.TextIOWrapper(io.BytesIO(data), name, errors="accentadapt")
    start = text.read(10_000)
    if "\0" in start:
        raise InputError("this is not a text file. Save it as UTF-8 text.")
    text.seek(0)
    text.read(len(start) - len(start.lstrip("\ufeff")))
    return text


def decode(data: bytes, encoding: str | None = None) -> str:
    return open_text(data, encoding).read()


def is_in_doubt(text: str) -> bool:
    return not text.isascii() and bool(_IN_DOUBT.search(text))


def shown(text: str) -> str:
    """With the usual sign for each letter that is in doubt."""
    return _IN_DOUBT.sub("\ufffd", text)


def require_certain(label: str, can_be_told: bool = True) -> None:
    """Refuse a label that has bytes of an unknown encoding. Some files have no way to be told which it is."""
    if not is_in_doubt(label):
        return
    if "\ufffd" in label:
        raise InputError(f"some letters of {quoted(shown(label))} are damaged. Correct them, and save it as UTF-8.")
    data = b"".join(bytes([ord(c) - _KEPT_BYTES]) if ord(c) >= _KEPT_BYTES else c.encode() for c in label)
    readings = " or ".join(f"{quoted(data.decode(name, 'replace'))} (in {name})" for name in _LIKELY)
    remedy = (
        f'Say which, as in encoding = "{_LIKELY[0]}" or --encoding {_LIKELY[0]}, or save' if can_be_told else "Save"
    )
    raise InputError(f"the file's encoding is not Unicode, so a label could be {readings}. {remedy} it as UTF-8.")


def known_encoding(name: str) -> str:
    """For checking a setting."""
    try:
        io.TextIOWrapper(io.BytesIO(b"a"), name, errors="accentadapt").read()
    except (LookupError, ValueError):
        raise ValueError(f'{quoted(name)} is no encoding. Try "windows-1252", "mac-roman" or "shift-jis"') from None
    return name


def tidy(label: str) -> str:
    """One spelling for labels that differ only in stray spaces or Unicode form. Case can be phonemic."""
    if not label.isascii():
        label = unicodedata.normalize("NFC", label.replace("\u200b", "").replace("\ufeff", ""))
    return " ".join(label.split())
