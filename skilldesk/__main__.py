"""The `skilldesk` program. The hooks are started without the command line's parser."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    # Typer exits with 2 on a bad flag, which would block the user's prompt, and is slow to load.
    if arguments[:1] == ["hook"] and arguments[1:2] not in (["install"], ["uninstall"], ["--help"], ["-h"]):
        # It ends within seconds, and collecting would only slow its imports.
        gc.disable()
        if "--load" in arguments:
            from skilldesk.laptop.hook.load import run_load_hook

            run_load_hook(arguments[1:])

        from skilldesk.laptop.hook.run import run_hook

        run_hook(arguments[1:])

    from skilldesk.cli.main import run

    run()


if __name__ == "__main__":
    main()
