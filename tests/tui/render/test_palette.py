import ast
import re
from itertools import pairwise
from pathlib import Path

import pytest
from rich.cells import cell_len
from rich.terminal_theme import TerminalTheme

from tui.render.ascii import in_ascii
from tui.render.boards.colours import fills_of
from tui.render.palette import Palette

ROOT = Path(__file__).parents[3]
XTERM = TerminalTheme(
    (0, 0, 0),
    (229, 229, 229),
    [
        (0, 0, 0),
        (205, 0, 0),
        (0, 205, 0),
        (205, 205, 0),
        (0, 0, 238),
        (205, 0, 205),
        (0, 205, 205),
        (229, 229, 229),
    ],
    [
        (127, 127, 127),
        (255, 0, 0),
        (0, 255, 0),
        (255, 255, 0),
        (92, 92, 255),
        (255, 0, 255),
        (0, 255, 255),
        (255, 255, 255),
    ],
)
EYES = {
    "usual": (0.2126, 0.7152, 0.0722),
    "without red cones": (0.10, 0.83, 0.07),
    "without green cones": (0.27, 0.66, 0.07),
}
"""Weights of linear red, green and blue in lightness; the last two are rounded approximations."""


def lightness(colour, eye="usual"):
    parts = colour.get_truecolor(XTERM)
    return sum(weight * (part / 255) ** 2.2 for weight, part in zip(EYES[eye], parts, strict=True))


def in_order(styles, eye, rising):
    steps = [lightness(b.bgcolor, eye) - lightness(a.bgcolor, eye) for a, b in pairwise(styles)]
    return all(step > 0 if rising else step < 0 for step in steps)


every_palette = pytest.mark.parametrize(
    "palette",
    [Palette.of(colours, dark, False) for colours in ("16", "256", "truecolor") for dark in (1, 0)],
    ids=str,
)


@every_palette
def test_ramps_run_in_order_of_lightness_away_from_the_background(palette):
    signed = palette.ramp(signed=True)
    zero = len(signed) // 2
    for eye in EYES:
        for ramp in (palette.ramp(signed=False), signed[zero:], signed[: zero + 1][::-1]):
            assert in_order(ramp, eye, rising=palette.dark), eye


@every_palette
def test_text_stands_out_on_every_fill(palette):
    fills = fills_of(palette)
    colours = [shade for number in range(6) for shade in palette.hue(number)]
    colours += [fills.goal, fills.danger, fills.bonus, fills.warning, *fills.costs, *fills.trail]
    colours.append(fills.agent)
    for style in (
        *palette.ramp(False),
        *palette.ramp(True),
        *map(palette.fill, colours),
        palette.cursor,
        palette.agent,
        palette.lit,
    ):
        dark, light = sorted(map(lightness, (style.color, style.bgcolor)))
        assert (light + 0.05) / (dark + 0.05) > 4, style


def has_stand_in(c):
    return c.isascii() or (in_ascii(c).isascii() and len(in_ascii(c)) == cell_len(c))


def test_every_character_in_the_source_has_a_stand_in_of_its_own_width():
    texts = []
    for package in ("tui", "engine"):
        texts += [path.read_text("utf-8") for path in (ROOT / package).rglob("*.toml")]
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text("utf-8")
            if not re.search(r"\\[uUNx]", source) and all(map(has_stand_in, set(source))):
                continue  # Only parsing tells a remark from a text, and it is slow.
            nodes = list(ast.walk(ast.parse(source)))
            remarks = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts += [
                str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in remarks
            ]
    used = {character for character in "".join(texts) if not character.isascii()}
    used -= set("\xa0\u2800À\ufeff\ufe0f")  # These belong to files, and are never shown.
    assert {c for c in used if not has_stand_in(c)} == set()


def test_every_screen_and_dialog_keeps_to_ascii(drive):
    async def script(user):
        for keys in ("0", "1 space s", "v", "v", "4", "2 n n", "question_mark", "escape s"):
            await user.press(keys)
            assert user.text.isascii(), user.text

    drive("", script, palette=Palette(ascii=True))
