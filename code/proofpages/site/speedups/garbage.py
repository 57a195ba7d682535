"""A build makes millions of objects and frees few, so collecting them often only costs.

The plugin imports this first, since its own imports would start a full collection.
"""

import atexit
import gc

from proofpages.site.speedups import wanted

if wanted("gc"):
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # A last collection would only delay the exit.
