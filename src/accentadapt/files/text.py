"""Files to text, and text to labels."""

import unicodedata
from pathlib import Path

import chardet

from accentadapt.errors import InputError
from accentadapt.files.limits import check_size

# What Excel, Praat, R and old Macs write. More candidates would only add ways to guess wrong.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "mac-roman", "cp1252"]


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


def decode(data: bytes) -> str:
    # A few accented letters cannot tell Windows from an old Mac, but only the Mac ends lines without a line feed.
    encodings = _ENCODINGS if b"\n" in data else _ENCODINGS[:-1]
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=encodings, no_match_encoding=encodings[-1]
    )["encoding"]
    text = data.decode(encoding or "utf-8", errors="replace")
    if "\0" in text or "\ufffd" in text:
        raise InputError("this is not a text file, or some of its letters are damaged. Save it as UTF-8 text.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def tidy(label: str) -> str:
    """One spelling for labels that differ only in stray spaces or Unicode form. Case can be phonemic."""
    if not label.isascii():
        label = unicodedata.normalize("NFC", label.replace("\u200b", "").replace("\ufeff", ""))
    return " ".join(label.split())
