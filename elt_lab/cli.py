"""The `lab` command. Each module in `elt_lab.commands` adds its commands to `app`."""

import atexit
import errno
import gc
import importlib
import pkgutil
import sys

from elt_lab import commands
from lab_spark import LabError


def main() -> None:
    # Searching freshly imported modules for garbage, and again at exit, takes a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    try:
        commands.app(prog_name="lab")
    except LabError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit("Error: The disk is full.\nFree some space, then run `lab up`.")
