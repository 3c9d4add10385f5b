"""The `sacmt5` command."""

import gc
import io
import sys

import typer

from sacmt5.cli import expert, history, learn, sweep, terminal, watch
from sacmt5.cli.output import errors
from sacmt5.errors import UserError

app = typer.Typer(
    help="From MetaTrader 5 history to a forward-tested Expert Advisor. Start with: sacmt5 demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (learn, history, terminal, expert, watch, sweep):
    app.add_typer(module.commands)


def main() -> None:
    # TensorFlow alone makes a million objects, and at the default threshold they are swept often.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A legacy code page can't show every path.
    try:
        app()
    except UserError as error:
        errors.print(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        errors.print(
            f"Error: {error.strerror or error}{where}. "
            "Check the path, its permissions and the free space, then run the command again."
        )
        sys.exit(1)
    finally:
        gc.freeze()  # Nor need they be swept on the way out.
