"""ASCII replacements of the same width, for fonts that lack the drawing characters."""

_STAND_INS = {
    "-": "⠉⠒⠤⣀─━−–—╴╶╸╺▔▁",
    "|": "┊│┃╵╷╹╻▏▕▎▊▐▌▍▋▉║",
    "+": "╭╮╯╰┌┐└┘├┤┬┴┼┏┓┗┛±✚⊕┣┫┳┻╋",
    "#": "█▀▄▆▇▓■",
    ":": "░▒▅",
    ".": "⠁⠂⠄⡀·…▂▃",
    "*": "★•●×♠♣",
    "o": "○◆♥♦°",
    "^": "↑▲",
    "v": "↓▼",
    "$": "⊖",
    "<": "←◀≤‹",
    ">": "→▶≥›❯",
    "/": "↗╱",
    "\\": "↘╲",
    "`": "↖",
    ",": "↙",
    "x": "✕✗",
    "'": "′’‘",
    '"': "“”",
    "~": "≈",
    "!": "≠",
    "=": "≡",
    "y": "✓",
    "I": "∞",
    "S": "Σ",
    "a": "α",
    "g": "γ",
    "d": "δ",
    "e": "ε",
    "t": "θ",
    "l": "λ",
    "p": "π",
    "u": "µ",
    "0": "₀",
    "1": "₁",
    "2": "₂²",
}
_TABLE = {ord(fancy): simple for simple, group in _STAND_INS.items() for fancy in group}


def in_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_TABLE)
