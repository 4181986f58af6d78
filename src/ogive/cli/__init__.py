"""The command. Its modules import the library only once a command runs, so that help is instant."""

import io
import os
import sys
from typing import Any

import click

from ogive import __version__
from ogive.cli import approx, batch, eval, explain, export, fit, invert, tables
from ogive.cli.outputs import with_force
from ogive.extras import MissingExtraError


class _Failure(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        # A message may quote a user's file, which must not steer the terminal.
        super().__init__("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message))


class _Commands(click.Group):
    """Turns every error into one line."""

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, Click would expand the expression 2*x as a pattern of file names.
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except OSError as error:
            raise _Failure(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from None
        except (ValueError, TypeError, MissingExtraError) as error:
            raise _Failure(str(error)) from None
        except MemoryError:
            raise _Failure("there is not enough memory for this input") from None
        except Exception as error:
            raise click.ClickException(
                f"this is a fault in ogive; please report it: {error!r}"
            ) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ogive")
def main() -> None:
    """Turn samples, or a function, into a small sigmoid network: c + sum of v*sigmoid(w*x + b)."""
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # It is meant for the user's own code.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


for command in approx, batch, eval, explain, export, fit, invert, tables:
    main.add_command(with_force(command.command))
