"""The least that blog A can take with a process for each post: no MkDocs, no Jupyter, no pages."""

import gc
import os
import sys
from importlib import import_module

import corpora

if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    sys.path.insert(0, "code")
    gc.disable()
    for name in ("tensorflow", "keras", "matplotlib.pyplot", "IPython.core.pylabtools"):
        import_module(name)
    gc.freeze()
    gc.enable()
    show = {"show": sys.modules["IPython.core.pylabtools"].retina_figure}
    posts, cores = corpora.tensorflow_posts(), os.cpu_count()
    for at, entry in enumerate([*posts, *[None] * cores]):
        if at >= cores and os.wait()[1]:
            sys.exit("a post failed")
        if entry and not os.fork():
            exec("\n".join(entry.cells).replace("plt.show()", "show(plt.gcf())"), show)
            os._exit(0)
    os._exit(0)
