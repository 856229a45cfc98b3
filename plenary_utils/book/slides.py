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
_MOST_SENTENCES = 7  # of an account
_MOST_CHARACTERS = 550  # of prose on one slide
_SMALL_EXHIBIT = 1000  # characters of HTML that leave room for several claims
_SHORT_LEAD = 200  # characters of prose that leave room for an exhibit


def _tex(content: str, options: dict[str, bool]) -> str:
    return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % html.escape(content)


_MARKDOWN = (
    MarkdownIt("commonmark", {"typographer": True})
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, renderer=_tex, double_inline=True)
)


@dataclass
class Slide:
    """Markdown `prose`, then the HTML of at most one exhibit (a figure, table or account) and of a few claims."""

    heading: str
    prose: str = ""
    exhibit: str = ""
    claims: list[str] = field(default_factory=list)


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


def _exhibit(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        alt = html.escape(output.metadata.get("image/png", {}).get("alt", ""))
        return f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">'
    markup = data.get("text/html", "")
    if markup.startswith('<p class="table-caption"') and markup.count("<tr") <= _MOST_ROWS:
        return markup
    return markup if "plenary-account" in markup and markup.count("<li") <= _MOST_SENTENCES else ""


def _add_output(slides: list[Slide], heading: str, output: NotebookNode) -> None:
    markup, last = output.get("data", {}).get("text/html", ""), slides[-1]
    if markup.startswith('<p class="figure-caption"'):
        last.exhibit += markup
    elif markup.startswith('<p class="claim'):
        if last.heading != heading or len(last.claims) >= (3 if len(last.exhibit) < _SMALL_EXHIBIT else 1):
            slides.append(Slide(heading))
        slides[-1].claims.append(markup)
    elif exhibit := _exhibit(output):
        if last.heading != heading or last.exhibit or last.claims or len(last.prose) > _SHORT_LEAD:
            slides.append(Slide(heading))
        slides[-1].exhibit = exhibit


def _runs_on(prose: str) -> bool:
    """Whether prose stops in mid-sentence or inside a folded answer, so that the next block belongs with it."""
    return bool(re.search(r"[\w:,]\s*$", prose)) or prose.count("<details") > prose.count("</details")


def _add_prose(slides: list[Slide], heading: str, block: str) -> None:
    last = slides[-1]
    belongs = _runs_on(last.prose) or block.startswith(("$$", "<details", "where "))
    full = len(last.prose) + len(block) > _MOST_CHARACTERS and not belongs
    if last.heading != heading or last.exhibit or last.claims or full:
        slides.append(Slide(heading))
    slides[-1].prose += f"\n\n{block}"


def _earns_a_place(block: str) -> bool:
    """Equations, lists, quotations, and paragraphs that put a term or a result in bold."""
    return "$$" in block or "**" in block or block.startswith(("- ", "1. ", ">", "where "))


def slides_of(chapter: Chapter) -> list[Slide]:
    slides = [Slide(chapter.title)]
    heading = "The question"
    for block in _blocks(chapter.notebook.cells[0].source)[1:]:
        heading = "In this chapter" if "You will learn to" in block else heading
        _add_prose(slides, heading, block)
    section = heading = passed_over = ""
    for piece in _pieces(chapter):
        if isinstance(piece, str) and (match := re.fullmatch(r"(#{2,3}) (.+)", piece)):
            heading, passed_over = match[2], ""
            section = heading if match[1] == "##" else section
        elif not section or section in _LEFT_OUT:
            continue
        elif not isinstance(piece, str):
            _add_output(slides, heading, piece)
        elif (
            section in _KEPT_WHOLE
            or slides[-1].heading != heading
            or _earns_a_place(piece)
            or (_runs_on(slides[-1].prose) and not slides[-1].exhibit)
        ):
            if passed_over and (_runs_on(passed_over) or piece.startswith("$$")):
                _add_prose(slides, heading, passed_over)
            _add_prose(slides, heading, piece)
            passed_over = ""
        else:
            passed_over = piece
    return slides


def deck(chapter: Chapter) -> str:
    """A web page of slides that needs only `mathjax.js` beside it."""
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.filters.update(markdown=_render, inline=_MARKDOWN.renderInline)
    return environment.get_template("slides.html").render(chapter=chapter, slides=slides_of(chapter))
