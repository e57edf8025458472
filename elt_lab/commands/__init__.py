"""The commands, a module for each or for a few that belong together.

All are imported for `lab --help`, so each imports what it needs only when it runs.
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from elt_lab.lab import Lab

app = typer.Typer(
    help="A complete ELT platform on your own machine. Start with `lab up`, then `lab demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def lab_in_stack(*needs: str, file: Path | None = None) -> Lab:
    """The lab, for a command that uses the stack's libraries or the lab's secrets.

    Outside the stack, this runs the whole command again inside it and does not return.
    Inside, it signs this process in as the user, and checks that the services in `needs` are ready.
    `file` is the argument, if any, that names a file of the user's, which the stack must then see too.
    """
    from elt_lab.environment import user_variables
    from elt_lab.install.stack import running_in_stack
    from elt_lab.lab import find_lab
    from elt_lab.runtimes import runtime_of
    from elt_lab.services import SERVICES
    from lab_spark import LabError

    lab = find_lab()
    if not running_in_stack():
        runtime_of(lab).hand_over(lab, sys.argv[1:], file)
    for name in needs:
        programs = SERVICES[name].programs
        if not programs[0].is_ready(lab) or any(each.failure_note(lab).exists() for each in programs):
            raise LabError(f"The {name} service is not running.", "Start it with `lab up`.")
    os.environ.update(user_variables(lab))
    return lab
