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
_GOLDEN_TURN = 0.381966  # the golden angle, as a share of the colour wheel
_KOREAN_FONTS = (
    "Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic", "NanumGothic", "NanumBarunGothic", "Noto Sans KR",
    "Noto Sans CJK KR", "Noto Sans CJK JP", "UnDotum", "Baekmuk Dotum",
)  # fmt: skip
_LEGEND_CHARACTERS_PER_INCH = 15
_LEGEND_HANDLE_CHARACTERS = 7  # the width of the line or marker before a name, with its padding
_FOR_PAGE = "page"  # the label of a figure that will be put into an HTML page
_HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f가-힣]")


def colour(n: int) -> str:
    """Return colour number ``n`` of the palette, which repeats after nine."""
    return COLOURS[n % len(COLOURS)]


def in_order(classes: list) -> list:
    """Return the classes in the order in which they get colours. Numbers and signs are sorted by value."""
    if not all(isinstance(label, str) for label in classes):
        return classes
    for value_of in (numbers.value_of, sign_of):
        values: dict[str, Any] = {label: value_of(label) for label in classes}
        if None not in values.values():
            return sorted(classes, key=values.__getitem__)
    return classes


def _installed_korean_font() -> str | None:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return next((name for name in _KOREAN_FONTS if name in installed), None)


@cache
def _korean_font(needed: bool) -> str | None:
    """Return the name of an installed Korean font. If there is none, return None, and warn if ``needed``."""
    if not _installed_korean_font():  # Matplotlib's list of fonts may be older than the font
        manager = font_manager.fontManager
        listed = {font.fname for font in manager.ttflist}
        for path in set(font_manager.findSystemFonts()) - listed:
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
    """Return ``ax``, or new pyplot axes if it is None."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    return ax


def _legend_below(ax: Any, handles: list, names: list[str]) -> Any:
    """Add a legend with placeholder texts under the figure, in as many columns as the names allow."""
    longest = max(cell_len(line) for name in names for line in name.split("\n"))
    figure_characters = ax.figure.get_figwidth() * _LEGEND_CHARACTERS_PER_INCH
    fitting = int(figure_characters / (longest + _LEGEND_HANDLE_CHARACTERS))
    most = 2 if len(names) == 4 else 3  # four entries look best as two by two
    return ax.figure.legend(
        handles,
        ["-"] * len(names),
        loc="outside lower center",
        fontsize="small",
        frameon=False,
        ncols=max(1, min(fitting, most)),
    )


def finish(
    ax: Any, x: str = "", y: str = "", title: str = "", legend: dict | None = None, below: bool = False
) -> Axes:
    """Give a plot its axis labels, title and legend in the common style, and return its axes.

    ``legend`` maps each name to its Matplotlib handle. It is drawn inside the axes, or under the figure if
    ``below``. No text is read as TeX.
    """
    ax.spines[["top", "right"]].set_visible(False)
    texts = [ax.set_xlabel(x), ax.set_ylabel(y), ax.set_title(title, fontsize="medium")]
    if legend:
        # Matplotlib hides an entry whose name starts with _, so the names replace placeholders afterwards.
        handles = list(legend.values())
        if below:
            drawn = _legend_below(ax, handles, list(legend))
        else:
            columns = 1 + len(legend) // 8
            drawn = ax.legend(handles, ["-"] * len(legend), fontsize="small", framealpha=0.9, ncols=columns)
        for text, name in zip(drawn.get_texts(), legend):
            text.set_text(name)
            texts.append(text)
    _set_fonts(ax, [*texts, *ax.get_xticklabels(), *ax.get_yticklabels()])
    return ax


def _set_fonts(ax: Axes, texts: list) -> None:
    """Stop Matplotlib from reading the texts as TeX, and give a Korean font to those with Hangul."""
    needed = ax.figure.get_label() != _FOR_PAGE  # in a page, the browser brings the font
    for text in texts:
        if not text.get_text().startswith("$\\mathdefault"):
            text.set_parse_math(False)
        if _HANGUL.search(text.get_text()) and _korean_font(needed):
            text.set_fontfamily(["DejaVu Sans", _korean_font(needed)])  # the first has the minus sign


def caption(ax: Axes, text: str) -> None:
    """Write a caption under the figure that holds ``ax``."""
    _set_fonts(ax, [ax.figure.supxlabel(text, fontsize="small")])


def panel(width: float = 4.1, height: float = 3.1) -> Any:
    """Return the axes of a new figure, sized in inches, that is not tied to pyplot or a window."""
    return Figure((width, height), layout="constrained").subplots()


def page_panel(width: float = 4.1, height: float = 3.1) -> Any:
    """Return the axes of a new figure, sized in inches, that ``svg`` will draw for an HTML page."""
    ax = panel(width, height)
    ax.figure.set_label(_FOR_PAGE)
    return ax


def short(name: str, most: int = 28) -> str:
    """Shorten a name to about ``most`` characters. Cut the middle, since names often differ at the end."""
    name = " ".join(name.split())
    if cell_len(name) <= most:
        return name
    kept = (most - 1) * len(name) // cell_len(name)
    tail = kept // 3
    head = kept - tail
    return f"{name[:head]}…{name[len(name) - tail :]}"


def wrapped(name: str, most: int = 40) -> str:
    """Break a long name into lines that are ``most`` characters wide. Hangul counts double."""
    return "\n".join(chop_cells(short(name, 4 * most), most))


def class_look(k: int) -> dict[str, Any]:
    """Return Matplotlib's keywords for the colour and dashes of the lines of class number ``k``."""
    dashes = _DASHES[k % len(_DASHES)]
    if k < _CLEAR_COLOURS:
        return {"color": colour(k), "ls": dashes}
    hue = k * _GOLDEN_TURN % 1  # each new hue falls into the widest gap between the earlier ones
    brightness = 0.6 + 0.2 * (k % 2)
    return {"color": to_hex(hsv_to_rgb(hue, 0.8, brightness)), "ls": dashes}


def svg(ax: Any) -> str:
    """Return the figure that holds ``ax`` as SVG to embed in HTML.

    Black and white become the colours of the page, so that dark mode works. Text stays text.
    """
    out = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    settings = {"svg.fonttype": "none", "svg.hashsalt": ax.get_title() + ax.get_xlabel()}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        ax.figure.savefig(out, format="svg", metadata=metadata, transparent=True)
    text = out.getvalue()
    text = text[text.index("<svg") :]  # inside HTML, SVG needs no XML prologue and no namespaces
    text = re.sub(r' xmlns(:xlink)?="[^"]*"', "", text)
    text = text.replace("stroke: #000000", "stroke: currentColor")
    return text.replace("fill: #ffffff", "fill: var(--paper)")
