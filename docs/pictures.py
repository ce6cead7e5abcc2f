"""Makes the manual's pictures from the real app: uv run python docs/pictures.py"""

import asyncio
import os
import shlex
import tempfile
from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from tui.app import MdpApp
from tui.cli.launch import read_command
from tui.render.palette import Palette

PICTURES = {
    "step": ("step grid-easy --at 22", (110, 38), "up " * 5 + "right " * 7),
    "compare": ("watch cliff --versus sarsa --at end --view rollout", (104, 24), ""),
    "play": ("play --seed 3", (104, 30), "space h s space s space s space h s space s space e"),
}
"""By name: a command, the terminal's size, and keys to press."""
WIDTH, HEIGHT = 12, 24
FONTS = {
    bold: ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSansMono{name}.ttf", 20)
    for bold, name in ((False, ""), (True, "-Bold"))
}
BLOCKS = {"█": (0, 1), "▀": (0, 0.5), "▄": (0.5, 1)}
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def draw_cell(pen, x, y, character, style):
    ink, paper = (colour.get_truecolor().hex for colour in (style.color, style.bgcolor))
    ink, paper = (paper, ink) if style.reverse else (ink, paper)
    pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), paper)
    if character in BLOCKS:
        top, bottom = (y + share * HEIGHT for share in BLOCKS[character])
        pen.rectangle((x, top, x + WIDTH - 1, bottom - 1), ink)
    elif 0x2800 <= ord(character) <= 0x28FF:  # The font has no braille.
        for bit, (column, row) in enumerate(BRAILLE_DOTS):
            if ord(character) >> bit & 1:
                pen.circle((x + 3 + 6 * column, y + 3 + 6 * row), 1.6, ink)
    else:
        pen.text((x, y), character, ink, FONTS[bool(style.bold)])


async def take(name, command, size, keys):
    app = MdpApp(read_command(shlex.split(command), Path()), Palette(), read_command)
    async with app.run_test(size=size) as pilot:
        for key in ["", *keys.split(), ""]:
            await (pilot.press(key) if key else until_still(app))
        image = Image.new("RGB", (size[0] * WIDTH, size[1] * HEIGHT))
        for row, strip in enumerate(strips(app)):
            cells = (
                (character, app.screen.rich_style + part.style)
                for part in strip
                for character in part.text
            )
            for column, cell in enumerate(cells):
                draw_cell(ImageDraw.Draw(image), column * WIDTH, row * HEIGHT, *cell)
    image.quantize(256).save(Path(__file__).parent / "pictures" / f"{name}.png", optimize=True)


def strips(app):
    return app.screen._compositor.render_strips()


async def until_still(app):
    before = None
    while True:
        await asyncio.sleep(3)
        text = "".join(strip.text for strip in strips(app))
        if text == before and "Getting ready" not in text:
            return
        before = text


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MDP_TUI_DATA"]:
        for name, scene in PICTURES.items():
            asyncio.run(take(name, *scene))
