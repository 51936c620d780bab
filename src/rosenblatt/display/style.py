"""What all figures share: colours that colour-blind readers can tell apart, and fonts that have Hangul."""

import io
import re
import warnings
from colorsys import hsv_to_rgb
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from rich.cells import cell_len, chop_cells

from rosenblatt.formats.spelling import numbers
from rosenblatt.rule import sign_of

# Okabe and Ito's palette. Classes differ by marker too.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#F0E442", "#000000", "#999999")
MARKERS = "os^DvP<X>*"
_CLEAR_COLOURS = 6  # the later ones are faint on white or on black
_DASHES = ("-", "--", "-.", ":")
_GOLDEN_TURN = 0.381966
_KOREAN_FONTS = (
    "Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic", "NanumGothic", "NanumBarunGothic", "Noto Sans KR",
    "Noto Sans CJK KR", "Noto Sans CJK JP", "UnDotum", "Baekmuk Dotum",
)  # fmt: skip
_LEGEND_CHARACTERS, _LEGEND_HANDLE = 15, 7  # that fit in an inch, and that a handle takes
_FOR_PAGE = "page"
_HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f가-힣]")


def colour(n: int) -> str:
    return COLOURS[n % len(COLOURS)]


def in_order(classes: list) -> list:
    """Return the classes in the order of their colours. Numbers and signs go by value, so -1 is before +1."""
    if not all(isinstance(label, str) for label in classes):
        return classes
    for value in (numbers.value_of, sign_of):
        values: dict[str, Any] = {label: value(label) for label in classes}
        if None not in values.values():
            return sorted(classes, key=values.__getitem__)
    return classes


def _installed_korean_font() -> str | None:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return next((name for name in _KOREAN_FONTS if name in installed), None)


@cache
def _korean_font(needed: bool) -> str | None:
    if not _installed_korean_font():  # Matplotlib's list of fonts may be older than the font
        manager = font_manager.fontManager
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            if re.search("nanum|malgun|gothic|cjk|kr|dotum", path, re.I):
                manager.addfont(path)
    if needed and not _installed_korean_font():
        warnings.warn(
            "No Korean font is installed, so Hangul shows as boxes. Install one, such as NanumGothic "
            "(on Debian and Ubuntu: apt install fonts-nanum).",
            stacklevel=6,
        )
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # or each syllable would warn again
    return _installed_korean_font()


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    return ax


def finish(
    ax: Any, x: str = "", y: str = "", title: str = "", legend: dict | None = None, below: bool = False
) -> Axes:
    """Label the axes, and draw a legend from a dict of names and handles. No name is read as TeX."""
    ax.spines[["top", "right"]].set_visible(False)
    texts = [ax.set_xlabel(x), ax.set_ylabel(y), ax.set_title(title, fontsize="medium")]
    if legend:
        handles = list(legend.values())
        blanks = ["-"] * len(legend)
        if below:
            entry = max(cell_len(line) for name in legend for line in name.split("\n")) + _LEGEND_HANDLE
            fitting = int(ax.figure.get_figwidth() * _LEGEND_CHARACTERS / entry)
            columns = max(1, min(fitting, 2 if len(legend) == 4 else 3))
            shown = ax.figure.legend(
                handles, blanks, loc="outside lower center", fontsize="small", frameon=False, ncols=columns
            )
        else:
            shown = ax.legend(handles, blanks, fontsize="small", framealpha=0.9, ncols=1 + len(legend) // 8)
        for text, name in zip(shown.get_texts(), legend):  # Matplotlib hides a name that starts with _
            text.set_text(name)
            texts.append(text)
    _set_fonts(ax, [*texts, *ax.get_xticklabels(), *ax.get_yticklabels()])
    return ax


def _set_fonts(ax: Axes, texts: list) -> None:
    needed = ax.figure.get_label() != _FOR_PAGE  # in a page, the browser brings the font
    for text in texts:
        if not text.get_text().startswith("$\\mathdefault"):
            text.set_parse_math(False)
        if _HANGUL.search(text.get_text()) and _korean_font(needed):
            text.set_fontfamily(["DejaVu Sans", _korean_font(needed)])  # the first has the minus sign


def caption(ax: Axes, text: str) -> None:
    _set_fonts(ax, [ax.figure.supxlabel(text, fontsize="small")])


def panel(width: float = 4.1, height: float = 3.1) -> Any:
    """Return new axes on a figure that needs no window."""
    return Figure((width, height), layout="constrained").subplots()


def page_panel(width: float = 4.1, height: float = 3.1) -> Any:
    """Return new axes for a figure that ``svg`` will put into a page."""
    ax = panel(width, height)
    ax.figure.set_label(_FOR_PAGE)
    return ax


def short(name: str, most: int = 28) -> str:
    """Shorten a name to ``most`` cells by cutting its middle, since long names often differ at the end."""
    name = " ".join(name.split())
    if cell_len(name) <= most:
        return name
    kept = (most - 1) * len(name) // cell_len(name)
    end = kept // 3
    return f"{name[: kept - end]}…{name[len(name) - end :]}"


def wrapped(name: str, most: int = 40) -> str:
    """Break a name into lines of ``most`` cells. Unlike shortening it, that keeps two names apart."""
    return "\n".join(chop_cells(short(name, 4 * most), most))


def class_look(k: int) -> dict[str, Any]:
    """Return the colour and dashes of class k's lines, which are the same in all figures of a page."""
    hue = k * _GOLDEN_TURN % 1  # each new hue falls into the widest gap between the earlier ones
    own = colour(k) if k < _CLEAR_COLOURS else to_hex(hsv_to_rgb(hue, 0.8, 0.6 + 0.2 * (k % 2)))
    return {"color": own, "ls": _DASHES[k % len(_DASHES)]}


def svg(ax: Any) -> str:
    """Return the figure as SVG in the page's colours. Its text stays text, which the browser draws."""
    out = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    settings = {"svg.fonttype": "none", "svg.hashsalt": ax.get_title() + ax.get_xlabel()}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        ax.figure.savefig(out, format="svg", metadata=metadata, transparent=True)
    text = re.sub(r' xmlns(:xlink)?="[^"]*"', "", out.getvalue()[out.getvalue().index("<svg") :])
    text = text.replace("stroke: #000000", "stroke: currentColor")
    return text.replace("fill: #ffffff", "fill: var(--paper)")
