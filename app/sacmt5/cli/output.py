"""The terminal's two streams, the progress display, and tables."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console

from sacmt5.progress import Progress

# Symbols and paths are the user's text, so brackets in them are never markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar with the time left on a terminal, and one plain line for each stage in a pipe."""
    from rich import progress as rich_progress

    columns = (
        rich_progress.TextColumn("{task.description}", markup=False),
        rich_progress.BarColumn(),
        rich_progress.TaskProgressColumn(),
        rich_progress.TimeRemainingColumn(),
    )
    piped = not sys.stderr.isatty()
    with rich_progress.Progress(*columns, console=errors, transient=True, disable=piped) as display:

        def show(stage: str, done: float = 0, total: float | None = None) -> None:
            if [task.description for task in display.tasks] != [stage]:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(stage, total=total)
                if piped:
                    errors.print(f"{stage} ...")
            display.update(display.task_ids[0], completed=done, total=total)

        yield show


def print_table(
    words: tuple[str, ...], numbers: tuple[str, ...], rows: Sequence[tuple[str, ...]]
) -> None:
    """Never cut to the terminal's width, so that a folder's name can be copied."""
    lines = [(*words, *numbers), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<" * len(words) + ">" * len(numbers)
    for index, cells in enumerate(lines):
        padded = (
            f"{cell:{side}{width}}" for cell, side, width in zip(cells, sides, widths, strict=True)
        )
        console.print("  ".join(padded), style=None if index else "bold")


def print_json(tree: object) -> None:
    console.print(json.dumps(tree, indent=2))  # Escaped to ASCII, to survive any code page.
