"""The entry point of a bundle."""

import sys

from bei_studio.cli import main

sys.exit(main())
