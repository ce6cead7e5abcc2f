"""A document of headings, paragraphs, tables and lists, in Markdown or LaTeX.

All of its text is plain: no character of it is ever taken as markup.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from engine.typed_text import printable

_DIGITS, _SUBSCRIPTS = "0123456789", "₀₁₂₃₄₅₆₇₈₉"
_IN_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&$~@]|:(?=//)|(?<=www)\.")
_MATHS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "θ": "theta",
    "λ": "lambda", "π": "pi", "ρ": "rho", "Σ": "sum", "∇": "nabla", "×": "times", "·": "cdot",
    "÷": "div", "∞": "infty", "…": "ldots", "←": "leftarrow", "→": "rightarrow", "↑": "uparrow",
    "↓": "downarrow", "κ": "kappa", "τ": "tau", "√": "surd",
}  # fmt: skip
_IN_LATEX = {
    **{symbol: f"$\\{name}$" for symbol, name in _MATHS.items()},
    **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*<>"},
    **{
        small: rf"\textsuperscript{{{letter}}}"
        for small, letter in zip("ⁿᵏᵗᵀ⁻", "nktT-", strict=True)
    },
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "−": "$-$",
    "′": "$'$",
}
_FROM_LATEX = {code: symbol for symbol, code in _IN_LATEX.items()}
_LATEX_CODE = re.compile("|".join([*map(re.escape, _FROM_LATEX), r"\\textsubscript|[${}]"]))
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\renewcommand{\arraystretch}{1.4}
\raggedright"""


class Heading(NamedTuple):
    text: str
    level: int = 2


class DocumentTable(NamedTuple):
    rows: Sequence[Sequence[str]]
    """The first holds the headings."""


class Item(NamedTuple):
    """An entry of a list, with a list of its own."""

    text: str
    details: Sequence[str] = ()


Block: TypeAlias = Heading | DocumentTable | list[Item] | str


def subscript(number: int) -> str:
    return str(number).translate(str.maketrans(_DIGITS, _SUBSCRIPTS))


def without_subscripts(text: str) -> str:
    return text.translate(str.maketrans(_SUBSCRIPTS, _DIGITS))


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_markdown_lines(block)) for block in blocks if block)


def _markdown_text(text: str) -> str:
    return _IN_MARKDOWN.sub(r"\\\g<0>", printable(text))


def _markdown_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"{'#' * block.level} {_markdown_text(block.text)}"
    elif isinstance(block, DocumentTable):
        header, *body = rows = [[*map(_markdown_text, row)] for row in block.rows]
        widths = [max(5, *map(len, column)) for column in zip(*rows, strict=True)]
        for row in (header, ["-" * width for width in widths], *body):
            yield f"| {' | '.join(map(str.ljust, row, widths))} |"
    elif isinstance(block, list):
        for text, details in block:
            yield f"- {_markdown_text(text)}"
            yield from (f"  - {_markdown_text(detail)}" for detail in details)
    else:
        yield _markdown_text(block)


def latex(blocks: Iterable[Block]) -> str:
    """Returns a whole document. Where pdfLaTeX lacks a character, it prints its code point."""
    body = "\n\n".join("\n".join(_latex_lines(block)) for block in blocks if block)
    declarations = [
        rf"\ifdefined\DeclareUnicodeCharacter\ifcsname u8:\detokenize{{{symbol}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{ord(symbol):04X}}}{{(U+{ord(symbol):04X})}}\fi\fi"
        for symbol in sorted({*body})
        if not symbol.isascii()
    ]
    return "\n".join([_PREAMBLE, *declarations, r"\begin{document}", body, r"\end{document}"])


def _latex_text(text: str) -> str:
    text = printable(text).replace("ₖ₋₁", "(k−1)").replace("ₖ", "(k)")
    text = text.translate(str.maketrans(_IN_LATEX))
    text = re.sub("([A-Za-z])\N{COMBINING MACRON}", r"\\={\1}", text)
    text = re.sub(r"([-,])(?=\1)", r"\1{}", text)  # Two of these would merge into one glyph.
    return re.sub(
        f"[{_SUBSCRIPTS}]+", lambda run: rf"\textsubscript{{{without_subscripts(run[0])}}}", text
    )


def _latex_lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield rf"\{'sub' * (block.level - 1)}section*{{{_latex_text(block.text)}}}"
    elif isinstance(block, DocumentTable):
        columns = len(block.rows[0])
        room = rf"\hspace*{{{min(4, 30 // columns)}em}}"
        yield rf"\begin{{longtable}}[l]{{|{'c|' * columns}}} \hline"
        for row in block.rows:
            cells = " & ".join(_latex_text(cell) or room for cell in row)
            yield rf"{cells} \\ \hline"
        yield r"\end{longtable}"
    elif isinstance(block, list):
        yield r"\begin{itemize}"
        for text, details in block:
            yield rf"\item {_latex_text(text)}"
            yield from (rf"  \newline\hspace*{{1em}}{_latex_text(each)}" for each in details)
        yield r"\end{itemize}"
    else:
        yield _latex_text(block)


def heading_in(line: str) -> str | None:
    """Returns the text of a line that is a heading in either language."""
    found = re.fullmatch(r"#+\s+(.*)|\\(?:sub)*section\*?\{(.*)\}", line)
    return found and (found[1] or found[2])


def cells_in(line: str) -> list[str] | None:
    """Returns the plain text of the cells in a line that is a table's row in either language."""
    if line.startswith("|"):
        cells = re.findall(r"((?:\\.|[^\\|])*)\|", f"{line[1:].removesuffix('|')}|")
        # Emphasis and mathematics are dropped, and escaped characters kept.
        return [re.sub(r"\\(\W|_)|[*$`]", lambda c: c[1] or "", cell).strip() for cell in cells]
    if not (row := re.fullmatch(r"(.*&.*?)\\\\(\s*\\hline)*", line)):
        return None
    cells = re.split(r"(?<!\\)&", re.sub(r"\\hspace\*\{\w*\}", "", row[1]))
    return [_LATEX_CODE.sub(lambda c: _FROM_LATEX.get(c[0], ""), cell).strip() for cell in cells]
