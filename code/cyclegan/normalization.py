"""Instance normalization (Ulyanov et al. 2016), written out by hand."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="cyclegan")
class InstanceNormalization(keras.layers.Layer):
    """Standardize each channel of each image, then scale and shift it.

    `scale` and `center` turn the learned scale and offset on or off. Every
    axis but the batch and the channels counts as spatial, so signals and
    volumes work too.
    """

    def __init__(
        self,
        epsilon: float = 1e-5,
        scale: bool = True,
        center: bool = True,
        activation: Any = None,
        data_format: str = "channels_last",
        scale_initializer: Any = "ones",
        offset_initializer: Any = "zeros",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if data_format not in ("channels_last", "channels_first"):
            raise ValueError(
                "data_format is 'channels_last' or 'channels_first', "
                f"not {data_format!r}"
            )
        self.epsilon = epsilon
        self.scale = scale
        self.center = center
        self.activation = keras.activations.get(activation)
        self.data_format = data_format
        self.scale_initializer = keras.initializers.get(scale_initializer)
        self.offset_initializer = keras.initializers.get(offset_initializer)

    def build(self, input_shape: tuple) -> None:
        rank = len(input_shape)
        channel = rank - 1 if self.data_format == "channels_last" else 1
        if rank < 3 or input_shape[channel] is None:
            raise ValueError(
                "Instance normalization needs a batch axis, a spatial axis "
                f"and a known number of channels, not {input_shape}"
            )
        self.axes = [axis for axis in range(1, rank) if axis != channel]
        self.channel_shape = [-1 if i == channel else 1 for i in range(rank)]
        shape = (input_shape[channel],)
        if self.scale:
            self.gamma = self.add_weight(
                shape, self.scale_initializer, name="scale"
            )
        if self.center:
            self.beta = self.add_weight(
                shape, self.offset_initializer, name="offset"
            )

    def call(self, x: Any) -> Any:
        mean = ops.mean(x, self.axes, keepdims=True)
        variance = ops.mean(ops.square(x - mean), self.axes, keepdims=True)
        y = (x - mean) * ops.rsqrt(variance + self.epsilon)
        if self.scale:
            y = y * ops.reshape(self.gamma, self.channel_shape)
        if self.center:
            y = y + ops.reshape(self.beta, self.channel_shape)
        return self.activation(y)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "epsilon": self.epsilon,
            "scale": self.scale,
            "center": self.center,
            "activation": keras.activations.serialize(self.activation),
            "data_format": self.data_format,
            "scale_initializer": keras.initializers.serialize(
                self.scale_initializer
            ),
            "offset_initializer": keras.initializers.serialize(
                self.offset_initializer
            ),
        }
