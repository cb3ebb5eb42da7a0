"""The extension runs this with each Python that it finds, so it is written for any version to read."""

import os
import sys

# As in `callboard.install.unpack`.
UNFIT, REFUSED = 3, 4

if sys.version_info < (3, 11):
    sys.stderr.write("%s is Python %d.%d, which is too old.\n" % ((sys.executable,) + sys.version_info[:2]))
    sys.exit(UNFIT)

try:
    # A Python that was compiled without a library's headers lacks its module.
    import zlib

    for module in ("_ctypes", "_sqlite3", "_ssl"):
        __import__(module)
except ImportError as error:
    sys.stderr.write("%s lacks a part of the standard library (%s).\n" % (sys.executable, error))
    sys.exit(UNFIT)

bundle = os.path.dirname(os.path.abspath(__file__))
sys.path[:0] = [os.path.join(bundle, name) for name in ("callboard.zip", "shared.zip")]
try:
    from callboard.install.unpack import main

    status = main(bundle, sys.argv[1])
except (ImportError, EOFError, zlib.error) as error:
    sys.stderr.write("The files in %s are damaged (%s). Install the extension again." % (bundle, error))
    status = REFUSED
sys.exit(status)
