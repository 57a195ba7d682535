"""How long `describe` takes: on ResNet152 against Keras's own tools, and as networks deepen.

.venv/bin/python tests/benchmarks/networks.py
"""

import gc
import time

import keras
import numpy as np

from proofpages import describe, diagram, layer_table


def best(work, *arguments):
    times = []
    for _ in range(3):
        gc.collect()
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def residual_network(blocks):
    """In sub-models of 50 blocks, since Keras itself recurses once for each layer of a graph."""

    def stretch():
        x = start = keras.Input((32, 32, 4))
        for _ in range(50):
            change = keras.layers.Conv2D(4, 3, padding="same")(x)
            x = keras.layers.ReLU()(x + keras.layers.BatchNormalization()(change))
        return keras.Model(start, x)

    return keras.Sequential([keras.Input((32, 32, 4)), *(stretch() for _ in range(blocks // 50))])


def main():
    model = keras.applications.ResNet152(weights=None)
    ours = best(describe, model)
    summary = best(lambda: model.summary(print_fn=lambda *args, **kwargs: None))
    forward = best(model, np.zeros((1, 224, 224, 3), "float32"))
    print(
        f"ResNet152: describe {ours:.3f} s, summary {summary:.3f} s, forward pass {forward:.3f} s, "
        f"ratio {ours / (summary + forward):.2f} (target: at most 0.50)"
    )
    print("\nMicroseconds per layer\nlayers  describe  layer_table  diagram")
    for blocks in (50, 200, 800):
        model = residual_network(blocks)
        network = describe(model)
        times = best(describe, model), best(layer_table, network), best(diagram, network)
        each = [1e6 * seconds / len(network.layers) for seconds in times]
        print(f"{len(network.layers):6}  {each[0]:8.0f}  {each[1]:11.0f}  {each[2]:7.0f}")


if __name__ == "__main__":
    main()
