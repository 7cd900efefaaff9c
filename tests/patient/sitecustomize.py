"""On a hook's PYTHONPATH, this stretches its deadlines, so that a busy machine is not taken for a silent hook."""

import os

from skilldesk.laptop.hook import loopback, run

run._CAP_SECONDS *= float(os.environ["HOOK_PATIENCE"])
loopback.SERVER_SECONDS *= float(os.environ["HOOK_PATIENCE"])
loopback._HELLO_SECONDS *= float(os.environ["HOOK_PATIENCE"])
