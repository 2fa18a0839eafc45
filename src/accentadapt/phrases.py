"""Numbers as the field writes them."""

from math import floor, log10


def proportion(value: float, digits: int = 3) -> str:
    """.553, with no leading zero and a true minus sign."""
    return number(value, digits).replace("0.", ".", 1) if abs(round(value, digits)) < 1 else number(value, digits)


def p_value(p: float) -> str:
    return "p < .0001" if p < 0.0001 else f"p = {proportion(p, 4 if p < 0.001 else 3)}"


def number(value: float, digits: int = 1) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    """Three significant digits, without an exponent."""
    return number(value, min(max(2 - floor(log10(abs(value) or 1)), 0), 8))


def percent(share: float) -> str:
    return f"{share:z.0%}".replace("-", "−")
