"""What every chart draws on. Text is measured and wrapped here, so that none is ever cut off."""

import base64
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup

from sqlnb.present.document import printable

INK = "#1d2733"
SOFT = "#5d6b7a"
GRID = "#e3e7ec"
COLOURS = ("#1f66b3", "#d9771c", "#1b9e77", "#b8478f", "#6b6f76")
SIZE = 12  # of the text, in pixels
LINE = 15  # the height of a line of it
MARGIN = 4


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    width: float

    @property
    def file(self) -> str:
        """The chart as a document of its own."""
        return str(self.svg).replace("<svg ", '<svg xmlns="http://www.w3.org/2000/svg" ', 1)

    @property
    def file_name(self) -> str:
        return "-".join(re.findall(r"\w+", self.title.lower()))[:60] + ".svg"

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.file.encode()).decode()


class Canvas:
    """It is filled from the top. `top` is where the next thing goes."""

    def __init__(self, title: str, note: str, width: float) -> None:
        self.title = title
        self.width = width
        self.top: float = MARGIN
        self._root = ElementTree.Element("svg")
        self.add("rect", width="100%", height="100%", fill="#fff")
        self._paragraph(title, 14, fill=INK, font_weight=600)
        self._paragraph(note, SIZE)
        self.top += 6

    def add(self, tag: str, text: str | None = None, /, **attributes: Any) -> None:
        element = ElementTree.SubElement(self._root, tag, _spelled(attributes))
        element.text = text and printable(text)

    def label(self, lines: Sequence[str], x: float, middle: float, **style: Any) -> None:
        """Some lines of text, centred on a height."""
        first = middle - LINE * (len(lines) - 1) / 2 + 0.35 * SIZE
        for number, line in enumerate(lines):
            self.add("text", line, x=x, y=first + LINE * number, **style)

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        """Names with their colours, side by side for as long as they fit."""
        x: float = MARGIN
        height = 0
        for name, colour in entries:
            lines = wrap(name, self.width - 30)
            needed = 16 + max(map(width_of, lines))
            if x > MARGIN and x + needed > self.width:
                self.top += height
                x = MARGIN
                height = 0
            self.add("rect", x=x, y=self.top + 2, width=11, height=11, rx=2, fill=colour)
            self.label(lines, x + 16, self.top + LINE * len(lines) / 2)
            x += needed + 10
            height = max(height, LINE * len(lines))
        self.top += height + 6

    def finish(self) -> Chart:
        whole = {
            "viewBox": f"0 0 {self.width:.0f} {self.top + MARGIN:.0f}",
            "width": round(self.width),
            "role": "img",
            "aria_label": printable(self.title),
            "font_family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif",
            "font_size": SIZE,
            "fill": SOFT,
        }
        self._root.attrib = _spelled(whole)
        return Chart(self.title, Markup(ElementTree.tostring(self._root, "unicode")), self.width)

    def _paragraph(self, text: str, size: int, **style: Any) -> None:
        bolder = 1.13 if "font_weight" in style else 1
        for line in wrap(text, (self.width - 2 * MARGIN) * SIZE / size / bolder) if text else ():
            self.add("text", line, x=MARGIN, y=self.top + size, font_size=size, **style)
            self.top += size + 4


def width_of(text: str) -> float:
    """About what the widest of the usual fonts needs. The browser's own is not known here."""

    def ems(character: str) -> float:
        if character in " .,:;'!|ijlIft()[]-r":
            return 0.37
        if character in "mwMW@%<>=+#" or unicodedata.east_asian_width(character) in "WF":
            return 1.0
        return 0.76 if character.isupper() else 0.64

    return SIZE * sum(map(ems, text))


def wrap(text: str, width: float) -> list[str]:
    """Lines that break after a space or an underscore, or else wherever they must."""
    lines = [""]
    for word in re.findall(r"[^ _]*[ _]?", printable(text)):
        for piece in [word] if width_of(word.rstrip()) <= width else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _spelled(attributes: dict[str, Any]) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
