"""`python -m cudac` runs the program, for when its folder is not on PATH."""

import os
import signal
import sys

from cudac import BuildError, executable

try:
    program = executable()
except BuildError as error:
    sys.exit(f"cudac: error: {error}")
# Python ignores these, and the program and all that it runs would inherit that.
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execv(program, [program, *sys.argv[1:]])
