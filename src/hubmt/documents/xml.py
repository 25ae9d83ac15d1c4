"""Parse XML safely, and rebuild an element's content from text and codes."""

import re
from typing import Any

from lxml import etree

from hubmt.content import refuse_entities

from .document import DocumentError

NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def parse(content: bytes, part: str = "") -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        cause = " ".join(error.msg.split())
        raise DocumentError(
            f"is not well-formed XML{part}: {cause}. Correct it, or export it again."
        ) from error
    refuse_entities(root)
    return root


def serialise(root: Any) -> bytes:
    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=standalone) + b"\n"


def name_of(element: Any) -> str:
    """Give its name without the namespace. A comment has none."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def sibling_name(element: Any, name: str) -> Any:
    return etree.QName(etree.QName(element).namespace, name)


def inherited(element: Any, attribute: str) -> str | None:
    return next(
        (one.get(attribute) for one in (element, *element.iterancestors()) if one.get(attribute)), None
    )


def append_text(parent: Any, text: str) -> None:
    holder, place = (parent[-1], "tail") if next(iter(parent), None) is not None else (parent, "text")
    setattr(holder, place, (getattr(holder, place) or "") + NOT_IN_XML.sub("", text))
