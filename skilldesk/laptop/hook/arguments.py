"""The hooks' arguments, read without the command line's parser."""

import os
from pathlib import Path

from skilldesk.home import Home, default_home

_FLAGS = ("--installed", "--band", "--plugin", "--load")


def home_named_by(arguments: list[str]) -> Home:
    match [argument for argument in arguments if argument not in _FLAGS]:
        case []:
            return default_home()
        case ["--home", folder]:
            # A decider finds its settings and its spending there.
            os.environ["SKILLDESK_HOME"] = folder
            return Home(Path(folder))
    raise ValueError("it takes `install`, `uninstall`, --installed or --home FOLDER")
