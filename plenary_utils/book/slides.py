"""Slides from a chapter: its opening, each section's lead, its equations, figures and short tables, and its close."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from .chapters import Chapter, tagged

_KEPT_WHOLE = ("Takeaways", "Self-check", "Exercises")
_LEFT_OUT = ("References", "Key numbers")
_MOST_ROWS = 13  # of a table that the back of a room can read
_MOST_CHARACTERS = 650  # of prose on one slide


def _tex(content: str, options: dict[str, bool]) -> str:
    return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % html.escape(content)


_MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=_tex, double_inline=True)


@dataclass
class Slide:
    heading: str
    kind: str
    parts: list[str] = field(default_factory=list)


def _render(markdown: str) -> str:
    """A deck stands alone, so links to the book's other pages become plain text."""
    return _MARKDOWN.render(re.sub(r"\[([^\]]+)\]\((?!https?:)[^)]+\)", r"\1", markdown))


def _blocks(markdown: str) -> list[str]:
    """The top-level paragraphs, lists, headings and equations of a cell."""
    lines = markdown.splitlines()
    spans = [token.map for token in _MARKDOWN.parse(markdown) if token.level == 0 and token.map]
    return ["\n".join(lines[start:end]).strip() for start, end in spans]


def _pieces(chapter: Chapter) -> Iterator[str | NotebookNode]:
    """The chapter after its opening cell: each block of prose, typed or computed, and each other output."""
    for cell in chapter.notebook.cells[1:]:
        if tagged(cell, "solution") or tagged(cell, "check"):
            continue
        if cell.cell_type == "markdown":
            yield from _blocks(cell.source)
        for output in cell.get("outputs", []):
            yield from _blocks(output.data["text/markdown"]) if "text/markdown" in output.get("data", {}) else [output]


def _add_output(slides: list[Slide], heading: str, output: NotebookNode) -> None:
    data, last = output.get("data", {}), slides[-1]
    markup = data.get("text/html", "")
    if "image/png" in data:
        alt = html.escape(output.metadata.get("image/png", {}).get("alt", ""))
        slides.append(Slide(heading, "figure", [f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">']))
    elif markup.startswith('<p class="figure-caption"'):
        last.parts.append(markup)
    elif markup.startswith('<p class="table-caption"') and markup.count("<tr") <= _MOST_ROWS:
        slides.append(Slide(heading, "table", [markup]))
    elif markup.startswith('<p class="claim'):
        if last.heading != heading or last.kind != "claims":
            slides.append(Slide(heading, "claims"))
        slides[-1].parts.append(markup)


def _add_prose(slides: list[Slide], heading: str, block: str) -> None:
    last = slides[-1]
    unfinished = "".join(last.parts).count("<details") > "".join(last.parts).count("</details")
    full = len("".join(last.parts)) + len(block) > _MOST_CHARACTERS
    leads_in = "".join(last.parts).rstrip().endswith((":", ",", "$$")) or block.startswith(("$$", "<details"))
    if last.heading != heading or last.kind != "prose" or (full and not unfinished and not leads_in):
        slides.append(Slide(heading, "prose"))
    slides[-1].parts.append(block)


def slides_of(chapter: Chapter) -> list[Slide]:
    _, *opening = _blocks(chapter.notebook.cells[0].source)
    slides = [Slide(chapter.title, "title", [_render(block) for block in opening[:1] if not block.startswith(">")])]
    slides += [Slide("In this chapter", "prose", [block]) for block in opening if block.startswith(">")]
    section = heading = ""
    held_back: str | None = None  # prose that is shown only if an equation follows; None while a lead is awaited
    for piece in _pieces(chapter):
        if isinstance(piece, str) and (match := re.fullmatch(r"(#{2,3}) (.+)", piece)):
            heading, held_back = match[2], None
            section = heading if match[1] == "##" else section
        elif not section or section in _LEFT_OUT:
            continue
        elif not isinstance(piece, str):
            _add_output(slides, heading, piece)
        elif section in _KEPT_WHOLE or held_back is None or "$$" in piece or piece.startswith(("- ", "1. ", "where ")):
            for block in filter(None, [held_back, piece]):
                _add_prose(slides, heading, block)
            held_back = ""
        else:
            held_back = piece
    for slide in slides:
        slide.heading = _MARKDOWN.renderInline(slide.heading)
        if slide.kind == "prose":
            slide.parts = [_render("\n\n".join(slide.parts))]
    return slides


def deck(chapter: Chapter) -> str:
    """A web page of slides that needs only `mathjax.js` beside it."""
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("slides.html")
    return template.render(chapter=chapter, slides=slides_of(chapter))
