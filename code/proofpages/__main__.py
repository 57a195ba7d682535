"""`python -m proofpages`."""

from proofpages.cli import main

raise SystemExit(main())
