"""`python -m isotok` is the `isotok` command."""

import sys

from isotok.cli import main

sys.exit(main())
