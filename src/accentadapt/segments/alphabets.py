"""ARPAbet and X-SAMPA, as IPA."""

import re
from collections.abc import Iterable

from accentadapt.errors import InputError


def _table(pairs: str) -> dict[str, str]:
    items = pairs.split()
    return dict(zip(items[::2], items[1::2], strict=True))


_ARPABET = _table("""
    AA ɑ  AE æ  AH ʌ  AO ɔ  AW a͡ʊ  AX ə  AXR ɚ  AY a͡ɪ  EH ɛ  ER ɝ  EY e͡ɪ  IH ɪ  IX ɨ  IY i  OW o͡ʊ  OY ɔ͡ɪ
    UH ʊ  UW u  UX ʉ  B b  CH t͡ʃ  D d  DH ð  DX ɾ  EL l̩  EM m̩  EN n̩  ENG ŋ̩  F f  G ɡ  H h  HH h  HV ɦ  JH d͡ʒ
    K k  L l  M m  N n  NG ŋ  NX ɾ̃  P p  Q ʔ  R ɹ  S s  SH ʃ  T t  TH θ  V v  W w  WH ʍ  Y j  Z z  ZH ʒ
""")
# L2-ARCTIC writes err for a sound that could not be identified, and * after one that is accented.
INDETERMINATE = "◯"
DEVIANT = "\u0359"
_ARPABET["ERR"] = INDETERMINATE
_REDUCED = {"AH0": "ə", "ER0": "ɚ"}
_VOWELS = "AA AE AH AO AW AX AY EH ER EY IH IX IY OW OY UH UW UX".split()
# TIMIT and Buckeye have more. A closure alone is a stop that is not released.
_RELEASES = {"BCL": ["B"], "DCL": ["D", "JH"], "GCL": ["G"], "PCL": ["P"], "TCL": ["T", "CH"], "KCL": ["K"]}
_ARPABET |= {closure: _ARPABET[closure[0]] + "\u031a" for closure in _RELEASES}
_ARPABET |= {f"{vowel}N": _ARPABET[vowel][0] + "\u0303" + _ARPABET[vowel][1:] for vowel in _VOWELS}
_ARPABET |= {"AX-H": "ə\u0325", "TQ": "tˀ"}
_SILENT = {"SIL", "SP", "PAU", "EPI", "H#", "-", "∅"}
_ARPABET_TOKEN = re.compile(r"(?<!\S)[hH]#|[|#]|[^\s|#./\[\](){}]+")
# Around the phone: its stress, L2-ARCTIC's star and its slips of the keyboard, and Kaldi's place in the word.
_ARPABET_PARTS = re.compile(r"[_`!]*(?P<phone>.+?)(?P<stress>[012]?)[_`!8]*(?P<star>\*?)[_`!8]*(_[BIES])?")

_XSAMPA = _table(r"""
    b_< ɓ  d` ɖ  d_< ɗ  g_< ɠ  h\ ɦ  j\ ʝ  l` ɭ  l\ ɺ  n` ɳ  p\ ɸ  r` ɽ  r\ ɹ  r\` ɻ  s` ʂ  s\ ɕ  t` ʈ  v\ ʋ  x\ ɧ
    z` ʐ  z\ ʑ  A ɑ  B β  B\ ʙ  C ç  D ð  E ɛ  F ɱ  G ɣ  G\ ɢ  G\_< ʛ  H ɥ  H\ ʜ  I ɪ  I\ ᵻ  J ɲ  J\ ɟ  J\_< ʄ  K ɬ
    K\ ɮ  L ʎ  L\ ʟ  M ɯ  M\ ɰ  N ŋ  N\ ɴ  O ɔ  O\ ʘ  P ʋ  Q ɒ  R ʁ  R\ ʀ  S ʃ  T θ  U ʊ  U\ ᵿ  V ʌ  W ʍ  X χ  X\ ħ
    Y ʏ  Z ʒ  " ˈ  % ˌ  ' ʲ  : ː  :\ ˑ  @ ə  @\ ɘ  { æ  } ʉ  1 ɨ  2 ø  3 ɜ  3\ ɞ  4 ɾ  5 ɫ  6 ɐ  7 ɤ  8 ɵ  9 œ  & ɶ
    ? ʔ  ?\ ʕ  <\ ʢ  >\ ʡ  !\ ǃ  |\ ǀ  |\|\ ǁ  =\ ǂ  -\ ‿  - .  ` ˞  _> ʼ  _?\ ˤ  _G ˠ  _h ʰ  _j ʲ  _l ˡ  _n ⁿ  _w ʷ
""") | {
    code: chr(int(point, 16))
    for code, point in _table(r"""
        ~ 303  _~ 303  = 329  _= 329  _" 308  _+ 31F  _- 320  _0 325  _^ 32F  _} 31A  _A 318  _a 33A  _B 30F  _c 31C
        _d 32A  _e 334  _F 302  _H 301  _k 330  _L 300  _M 304  _m 33B  _N 33C  _O 339  _o 31E  _q 319  _R 30C  _r 31D
        _T 30B  _t 324  _v 32C  _X 306  _x 33D  _ 361
    """).items()
}
_XSAMPA |= {f"_{number}": tone for number, tone in enumerate("¹²³⁴⁵⁶", start=1)}
_XSAMPA_SYMBOL = re.compile("|".join(map(re.escape, sorted(_XSAMPA, key=len, reverse=True))))


_INSTEAD = {"?": "For a glottal stop, write ʔ.", "!": "For a click, write ǃ.", "~": "Put the tilde on its letter."}
_INSTEAD |= dict.fromkeys("0123456789", "For a tone, write superscripts, as in a³⁵.")


def unknown_symbol(symbol: str, alphabet: str) -> InputError:
    points = " ".join(f"U+{ord(character):04X}" for character in symbol[:8])
    instead = f" {_INSTEAD[symbol]}" if symbol in _INSTEAD and alphabet == "the IPA" else ""
    return InputError(
        f'"{symbol[:20]}" ({points}) is not a symbol of {alphabet}. Set the alphabet, or correct it.{instead}'
    )


def is_arpabet(texts: Iterable[str]) -> bool:
    """Whether these are ARPAbet, in either case. A consonant of one letter tells nothing, as any alphabet has it."""
    phones = [_arpabet_parts(token)[0] for text in texts for token in _ARPABET_TOKEN.findall(text)]
    telling = [
        phone for phone in phones if phone not in {*_SILENT, "|", "#"} and not re.fullmatch("[B-DF-HJ-NP-TV-Z]", phone)
    ]
    return sum(phone in _ARPABET for phone in telling) * 2 > len(telling)


def _arpabet_parts(token: str) -> tuple[str, str, str]:
    parts = _ARPABET_PARTS.fullmatch(token)
    assert parts is not None
    return parts["phone"].upper() if token.isascii() else token, parts["stress"], parts["star"]


def arpabet_to_ipa(text: str, reduced: bool = False) -> str:
    """Symbols are spaced, and words are divided by | or #. With `reduced`, unstressed AH and ER are ə and ɚ."""
    tokens = _ARPABET_TOKEN.findall(text)
    symbols = list(map(_arpabet_parts, tokens))
    following = [*(phone for phone, _, _ in symbols[1:]), ""]
    parts = []
    for token, (phone, stress, star), next_phone in zip(tokens, symbols, following):
        if phone in ("|", "#"):
            parts.append(" ")
        elif phone not in _ARPABET and phone not in _SILENT:
            raise unknown_symbol(token, "ARPAbet")
        elif phone not in _SILENT and next_phone not in _RELEASES.get(phone, ()):
            ipa = _REDUCED.get(phone + stress, _ARPABET[phone]) if reduced else _ARPABET[phone]
            # The dots keep T SH from being read as one affricate.
            parts.append(ipa + DEVIANT * len(star) + ".")
    return "".join(parts)


def xsampa_to_ipa(text: str) -> str:
    if foreign := re.search(r"[^\x00-\x7f]", text):
        raise unknown_symbol(foreign[0], "X-SAMPA")
    # WebMAUS marks stress with an apostrophe, which cannot be a palatalization where it begins a token.
    text = re.sub(r"(?<![^\s.])'", '"', text)
    return _XSAMPA_SYMBOL.sub(lambda match: _XSAMPA[match[0]], text)
