"""R's expression syntax: text to a tree, and a tree to the name that R prints for it.

Names are only ever shown. Nothing is computed from them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from accentadapt.errors import InputError, quoted

MAX_LENGTH = 10_000


@dataclass(frozen=True)
class Name:
    """A column, or a constant such as TRUE."""

    name: str

    def __str__(self) -> str:
        return self.name if re.fullmatch(_PLAIN_NAME, self.name) else f"`{self.name}`"


@dataclass(frozen=True)
class Number:
    value: float

    def __str__(self) -> str:
        plain = f"{self.value:.15g}"
        digits, _, exponent = f"{self.value:.14e}".partition("e")
        scientific = f"{digits.rstrip('0').rstrip('.')}e{exponent}"
        return scientific if len(scientific) < len(plain) else plain


@dataclass(frozen=True)
class Text:
    text: str

    def __str__(self) -> str:
        return '"' + self.text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass(frozen=True)
class Call:
    """A function with its arguments. As in R, operators and parentheses are functions too."""

    function: str
    arguments: tuple["Node", ...]
    # The name that each argument was given, or "". Operators have none.
    keywords: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = [str(argument) for argument in self.arguments]
        if self.function == "(":
            return f"({parts[0]})"
        if re.fullmatch(_PLAIN_NAME, self.function):
            named = [f"{keyword} = {part}" if keyword else part for keyword, part in zip(self.keywords, parts)]
            return f"{self.function}({', '.join(named)})"
        if len(parts) == 1:
            return self.function + parts[0]
        space = "" if self.function in ("^", ":", "/", "%%", "%/%") else " "
        return f"{space}{self.function}{space}".join(parts)


Node: TypeAlias = Name | Number | Text | Call

_PLAIN_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?
      | (?P<name>{_PLAIN_NAME})
      | `(?P<backticked>[^`]+)`
      | (?P<text>"(?:[^"\\]|\\["'\\])*"|'(?:[^'\\]|\\["'\\])*')
      | (?P<symbol>%[^%\s]*%|\*\*|\|\||&&|::|<-|[<>=!]=|\S)
    )""",
    re.VERBOSE,
)
# How tightly each operator binds, as in R's ?Syntax.
_COMPARISON = 5
_BETWEEN = {
    "~": 1,
    **dict.fromkeys(["|", "||"], 2),
    **dict.fromkeys(["&", "&&"], 3),
    **dict.fromkeys(["==", "!=", "<", ">", "<=", ">="], _COMPARISON),
    **dict.fromkeys(["+", "-"], 6),
    **dict.fromkeys(["*", "/"], 7),
    **dict.fromkeys(["%%", "%/%", "%in%"], 8),
    ":": 9,
    "^": 11,
}
_BEFORE = {"~": 1, "!": 4, "+": 10, "-": 10}


def parse(text: str) -> Node:
    """The tree of one R expression."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text):,} characters, over the limit of {MAX_LENGTH:,}.")
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("")
    return tree


def walk(node: Node) -> Iterator[Node]:
    """A node and everything inside it."""
    yield node
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument)


class _Token(NamedTuple):
    kind: str
    text: str
    end: int


class _Parser:
    """Precedence climbing: an operand goes to whichever of its two neighbouring operators binds more tightly."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.tokens = []
        for match in _TOKEN.finditer(text):
            kind = str(match.lastgroup)
            self.tokens.append(_Token(kind, match[kind], match.end()))
        self.tokens.append(_Token("symbol", "", len(text)))

    def expression(self, tighter_than: int = 0) -> Node:
        left = self._operand()
        while _BETWEEN.get(operator := self._symbol(), 0) > tighter_than:
            self.position += 1
            binding = _BETWEEN[operator]
            # Powers alone group from the right: 2^3^2 is 2^9.
            right = self.expression(binding - 1 if operator == "^" else binding)
            if binding == _COMPARISON and _BETWEEN.get(self._symbol()) == _COMPARISON:
                raise self._unexpected()
            left = Call(operator, (left, right))
        return left

    def expect(self, symbol: str) -> None:
        if self._symbol() != symbol:
            raise self._unexpected()
        self.position += 1

    def _operand(self) -> Node:
        token = self.tokens[self.position]
        if token.kind == "symbol" and token.text != "(" and token.text not in _BEFORE:
            raise self._unexpected()
        self.position += 1
        if token.kind == "number":
            return Number(float(token.text))
        if token.kind == "text":
            return Text(re.sub(r"\\(.)", r"\1", token.text[1:-1]))
        if token.kind == "name" and self._symbol() == "(":
            return self._call(token.text)
        if token.kind != "symbol":
            return Name(token.text)
        if token.text == "(":
            inside = self.expression()
            self.expect(")")
            return Call("(", (inside,))
        return Call(token.text, (self.expression(_BEFORE[token.text]),))

    def _call(self, function: str) -> Call:
        self.expect("(")
        arguments: list[Node] = []
        keywords = []
        while self._symbol() != ")":
            if arguments:
                self.expect(",")
            keyword = ""
            if self.tokens[self.position].kind == "name" and self._symbol(ahead=1) == "=":
                keyword = self.tokens[self.position].text
                self.position += 2
            keywords.append(keyword)
            arguments.append(self.expression())
        self.expect(")")
        return Call(function, tuple(arguments), tuple(keywords))

    def _symbol(self, ahead: int = 0) -> str:
        """The next token, if it is punctuation; "" at the end; and otherwise its kind."""
        token = self.tokens[self.position + ahead]
        if token.kind != "symbol":
            return token.kind
        return "^" if token.text == "**" else token.text

    def _unexpected(self) -> InputError:
        token = self.tokens[self.position]
        if not token.text:
            return InputError(f"the formula {quoted(self.text)} ends too soon. Look for a ( that is not closed.")
        return InputError(
            f"the formula cannot have {quoted(token.text)} at the end of {quoted(self.text[: token.end][-40:])}. "
            "Put `backticks` around a column name with spaces or punctuation, and compute anything else beforehand."
        )
