"""Praat's way to type a special symbol: a backslash and two characters, such as \\ae for æ."""

import re

_LETTERS = r"""
    9e ʕ  9- ʢ  ab ɒ  ae æ  ao å  ap ʼ  as ɑ  at ɐ  ay ɒ  a" ä  a' á  a; ą  a^ â  a` à  a~ ã  bc ʙ  be β  bf β  b^ ɓ
    cc ɕ  cf χ  ci χ  ct ɔ  c' ć  c, ç  c< č  dh ð  d. ɖ  d^ ɗ  ef ɛ  er ɜ  e" ë  e' é  e- ɘ  e; ę  e< ě  e^ ê  e` è
    ff ɸ  fh ɾ  f. ɽ  gc ɢ  gf ɣ  gs ɡ  g^ ɠ  hc ʜ  hj ɧ  hr ˞  hs ʊ  ht ɥ  h- ħ  h^ ɦ  ic ɪ  i" ï  i' í  i- ɨ  i^ î
    i` ì  jc ʝ  j- ɟ  j^ ʄ  kb ɞ  lc ʟ  lz ɮ  l- ɬ  l. ɭ  l/ ł  l~ ɫ  mj ɱ  ml ɰ  mt ɯ  nc ɴ  ng ŋ  nj ɲ  n' ń  n. ɳ
    n~ ñ  oe œ  o" ö  o' ó  o- ɵ  o/ ø  o^ ô  o` ò  o~ õ  rc ʀ  rh ɤ  ri ʁ  rl ɺ  rt ɹ  r. ɻ  sh ʃ  sr ɚ  ss ß  sw ə
    s' ś  s. ʂ  s< š  te θ  tf θ  ts ʦ  tS ʧ  t. ʈ  u" ü  u' ú  u- ʉ  u^ û  u` ù  vs ʋ  vt ʌ  wt ʍ  yc ʏ  yt ʎ  y" ÿ
    y' ý  zc ʑ  zh ʒ  z! ż  z' ź  z. ʐ  z< ž  G^ ʛ  Oe ɶ  O. ʘ  '1 ˈ  '2 ˌ  .f ˑ  :f ː  ?g ʔ  ?- ʡ  ^9 ˁ  ^f ᶠ  ^g ˠ
    ^h ʰ  ^j ʲ  ^l ˡ  ^m ᵐ  ^n ⁿ  ^s ˢ  ^w ʷ  ^x ˣ  ^y ʸ  ^H ʱ  ^N ᵑ  ^Y ᶣ  ^? ˀ  _u ‿  |1 ǀ  |2 ǁ  |- ǂ
""".split()
# Combining marks, by their code points.
_MARKS = r"""
    0v 325  0^ 30a  3v 339  cn 31a  cv 31c  li 361  nv 32f  v^ 30c  Dv 33b  Nv 32a  N^ 306  Tv 31e  T( 318  T) 319
    T^ 31d  Uv 33a  '^ 301  +v 31f  -v 320  -^ 304  :v 324  :^ 308  ^^ 302  `^ 300  |v 329  ~v 330  ~< 334  ~^ 303
""".split()

TRIGRAPHS = dict(zip(_LETTERS[::2], _LETTERS[1::2], strict=True))
TRIGRAPHS |= {code: chr(int(point, 16)) for code, point in zip(_MARKS[::2], _MARKS[1::2], strict=True)}


def without_trigraphs(text: str) -> str:
    """Not for X-SAMPA, which has its own use for the backslash."""
    return re.sub(r"\\(..)", lambda match: TRIGRAPHS.get(match[1], match[0]), text) if "\\" in text else text
