"""``python -m imblearn_eus``, which is the same as ``imblearn-eus``."""

import sys

from imblearn_eus._cli import main

if __name__ == "__main__":
    sys.exit(main())
