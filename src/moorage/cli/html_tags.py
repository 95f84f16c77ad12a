"""Builds the elements of the HTML report. No text can become markup."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from moorage.base.failure import plain

Child = Element | str | None


def tag(element_name: str, /, *children: Child, **attributes: str) -> Element:
    """Build an element. Texts and attributes are escaped when it is written."""
    element = Element(element_name, {name.strip("_").replace("_", "-"): value for name, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + plain(child)
        elif child:
            element.text = (element.text or "") + plain(child)
    return element


def table(header: Sequence[str], rows: Sequence[Sequence[Child]], style: str) -> Element:
    lines = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", tag("tr", *(tag("th", each) for each in header)), *lines), class_=style)
