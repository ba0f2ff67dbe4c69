"""The `strop` command."""

import os
import signal
import sys

from strop import _core


def main() -> int:
    # Python's own handling of these would keep Ctrl-C and a closed pipe from ending the command.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.main([os.fsencode(argument) for argument in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
