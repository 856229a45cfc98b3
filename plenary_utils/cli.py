"""The `plenary` command. Each subcommand imports its machinery when it runs, so that `--help` is instant."""

import argparse
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import explain_command
from .book import BookError


def _print_table(rows: Mapping[str, str]) -> None:
    for name, outcome in rows.items():
        print(f"  {name:{max(map(len, rows))}}  {outcome}")


def _book(args: argparse.Namespace) -> int:
    from .book.build import build

    if args.no_execute and (args.parameters or args.store or args.only):
        raise BookError("--no-execute runs nothing, so it cannot go with -p, --only or --store.")
    if args.store and args.parameters:
        raise BookError("--store keeps the outputs of the default parameters, so it cannot go with -p.")
    if args.jobs < 1:
        raise BookError(f"--jobs must be at least 1, not {args.jobs}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clear the staging copy away, as after Ctrl-C
    given, run = dict(args.parameters), not args.no_execute
    report = build(args.dir, only=args.only, given=given, run=run, store=args.store, jobs=args.jobs)
    print()
    _print_table(report)
    print(f"\nThe site is {args.dir / '_build' / 'html' / 'index.html'}")
    return 0


def _course(args: argparse.Namespace) -> int:
    from ._root import ROOT
    from .book.chapters import read_chapters
    from .book.course import write_course

    book = args.dir or (Path() if Path("_toc.yml").is_file() else ROOT)
    if not (book / "_toc.yml").is_file():
        raise BookError(f"{book} holds no book. Lay one out with `plenary book {book}`.")
    if any(args.out.glob("student/*.ipynb")) and not args.force:
        raise BookError(f"{args.out / 'student'} already holds notebooks, perhaps with answers. --force replaces them.")
    write_course(read_chapters(book), args.out)
    print(f"Student notebooks are in {args.out / 'student'}, and slides in {args.out / 'slides'}")
    return 0


def _fetch(_: argparse.Namespace) -> int:
    from .datasets import registry
    from .datasets.fetch import fetch

    print(f"Data folder: {registry.folder()}", flush=True)
    for name in registry.NAMES:
        print(f"  {name:8} {fetch(name)}", flush=True)
    if all(map(registry.available, registry.NAMES)):
        return 0
    print("The book still builds: a chapter whose data is missing keeps its stored outputs.")
    return 1


def subcommands() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The command's parser, and that of each subcommand."""
    parser = argparse.ArgumentParser(prog="plenary", description="Explain black-box models in plain language.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(run=run)
        return added

    add = command("book", _book, "execute the chapters and build the site").add_argument
    add("dir", nargs="?", type=Path, default=Path(), metavar="DIR", help="the book's folder (default: this one); "
        "where it holds no book, a copy is laid out first")  # fmt: skip
    add("--only", action="extend", nargs="+", default=[], metavar="NN", help="execute only these chapters")
    add("-p", action="append", nargs=2, default=[], dest="parameters", metavar=("NAME", "VALUE"),
        help="set a parameter in every executed chapter that has it; may be repeated")  # fmt: skip
    add("--no-execute", action="store_true", help="build from the outputs stored in the notebooks")
    add("--store", action="store_true", help="after a successful build, keep the fresh outputs in the notebooks")
    add("--jobs", type=int, default=2, metavar="N", help="chapters to run at a time (default: 2)")

    command("fetch", _fetch, "download and verify the third-party data")
    explain_command.add_arguments(command("explain", explain_command.run, "model a table and explain it in sentences"))

    add = command("course", _course, "write student notebooks and offline slides").add_argument
    add("dir", nargs="?", type=Path, metavar="DIR", help="the book's folder (default: this one, or the installed book)")
    add("--out", type=Path, default=Path("course"), metavar="OUT", help="where to write them (default: course)")
    add("--force", action="store_true", help="replace student notebooks that are already there")
    return parser, dict(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    args = subcommands()[0].parse_args(argv)
    try:
        return args.run(args)
    except (BookError, OSError) as error:
        print(f"plenary: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("plenary: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
