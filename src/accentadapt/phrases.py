"""Numbers as the field writes them."""

from math import floor, isfinite, log10, nan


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


def percent(share: float, digits: int = 0) -> str:
    return f"{share:z.{digits}%}".replace("-", "−")


def decimals_for(size: float) -> int:
    """Three, or enough for two digits of a small value that is not just rounding error."""
    return max(1 - floor(log10(size)), 3) if size > 1e-7 else 3


def with_interval(estimate: float, low: float = nan, high: float = nan, unit: str = "", also: str = "") -> str:
    """.083 log odds (95% interval .014 to .152), with enough decimals for the largest. `also` joins the interval."""
    largest = max(abs(value) for value in (estimate, low, high, 0) if isfinite(value))
    digits = decimals_for(largest)
    text = f"{proportion(estimate, digits)} {unit}".strip()
    if not isfinite(low):
        return text
    return f"{text} (95% interval {proportion(low, digits)} to {proportion(high, digits)}{also and f', {also}'})"
