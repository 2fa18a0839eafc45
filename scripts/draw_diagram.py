"""Draw the manual's diagram of prior, exposure and test. Its numbers are made up, and follow from the curves drawn."""

from pathlib import Path

import numpy as np

TARGET = Path(__file__).parents[1] / "docs" / "figures" / "how-it-works.svg"
WIDTH = 480
PANEL = 190
BLUE, ORANGE, GREY, INK = "#0072b2", "#c85400", "#8a8f98", "#1f2328"
# Places along the cue, in pixels.
NATIVE_D, ADAPTED_D, T = 130, 215, 345
SD = 42
EXPOSURE = [178, 196, 210, 222, 235, 249, 268]
TEST_TOKEN = 258


def height(x, mean):
    return 80 * np.exp(-0.5 * ((x - mean) / SD) ** 2)


def text(x, y, words, colour=INK, anchor="middle", weight="normal", size=15):
    style = f'fill="{colour}" text-anchor="{anchor}" font-weight="{weight}" font-size="{size}"'
    return f'<text x="{x}" y="{y}" {style}>{words}</text>'


def category(mean, colour, label=None):
    """A category's curve. One without a label is dashed, as it shows where the category used to be."""
    points = " ".join(f"{x:.0f},{150 - height(x, mean):.1f}" for x in np.linspace(mean - 105, mean + 105, 43))
    if label is None:
        return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5" stroke-dasharray="4 4"/>'
    curve = f'<polyline points="{points}" fill="{colour}" fill-opacity=".12" stroke="{colour}" stroke-width="2"/>'
    return curve + text(mean, 105, label, colour, weight="bold", size=17)


def panel(number, title, subtitle, parts):
    heading = text(20, 28, f"{number}. {title}", anchor="start", weight="bold", size=18)
    heading += text(20, 50, subtitle, anchor="start")
    axis = f'<path d="M20 150H{WIDTH - 20}" stroke="{INK}"/>' + text(WIDTH - 20, 172, "cue →", "#57606a", "end")
    return f'<g transform="translate(0 {PANEL * (number - 1)})">{heading}{"".join(parts)}{axis}</g>\n'


def share_of_d(mean):
    return height(TEST_TOKEN, mean) / (height(TEST_TOKEN, mean) + height(TEST_TOKEN, T))


if __name__ == "__main__":
    t = category(T, ORANGE, "/t/")
    adapted = [category(NATIVE_D, GREY), category(ADAPTED_D, BLUE, "/d/"), t]
    tokens = [f'<circle cx="{x}" cy="143" r="5" fill="{BLUE}"/>' for x in EXPOSURE]
    arrow = f'<path d="M{NATIVE_D + 12} 68H{ADAPTED_D - 18}m-7 -5l7 5l-7 5" fill="none" stroke="{INK}"/>'
    token = f'<path d="M{TEST_TOKEN} 150V72" stroke="{INK}"/><circle cx="{TEST_TOKEN}" cy="143" r="6" fill="{INK}"/>'
    outcome = f"Heard as /d/: {share_of_d(NATIVE_D):.0%} without exposure, and {share_of_d(ADAPTED_D):.0%} with it."
    panels = [
        panel(1, "Prior", "The listener knows native categories.", [category(NATIVE_D, BLUE, "/d/"), t]),
        panel(
            2,
            "Exposure",
            "It hears accented tokens, and moves its category.",
            [*adapted, *tokens, arrow, text(222, 172, "accented /d/ tokens", BLUE)],
        ),
        panel(
            3,
            "Test",
            "It categorizes a new token.",
            [*adapted, token, text(TEST_TOKEN, 172, "test token"), text(20, 204, outcome, anchor="start")],
        ),
    ]
    size = f'width="{WIDTH}" height="{3 * PANEL + 35}" viewBox="0 0 {WIDTH} {3 * PANEL + 35}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Helvetica, Arial, sans-serif">\n'
    svg += f'<rect width="100%" height="100%" fill="white"/>\n{"".join(panels)}</svg>\n'
    TARGET.write_text(svg, encoding="utf-8")
