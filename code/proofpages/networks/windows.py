"""Along one axis: which positions an operation reads, and which input pixels that comes to."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import gcd, lcm

# Upsampling by more than this in all gives an unknown field, which bounds the work per layer.
LONGEST_PERIOD = 4096


@dataclass(frozen=True)
class Window:
    """A convolution's geometry. Pooling, padding, cropping and upsampling are special cases."""

    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    # Padding ahead of the first position. None is "same", which depends on the size.
    before: int | None = 0
    transposed: bool = False
    edge: str = "zeros"

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def on(self, size: int) -> "Window":
        if self.before is not None:
            return self
        padding = max(self.extent - (size % self.stride or self.stride), 0)
        return replace(self, before=padding // 2)

    def taps(self, position: int) -> list[int]:
        """The positions that one output position reads, on an axis without ends."""
        assert self.before is not None
        offsets = range(-self.before, self.extent - self.before, self.dilation)
        if self.transposed:
            return [
                (position - o) // self.stride for o in offsets if (position - o) % self.stride == 0
            ]
        return [position * self.stride + offset for offset in offsets]

    def taps_within(self, position: int, size: int) -> list[int]:
        taps = self.taps(position)
        if self.edge == "reflect":
            taps = [min(abs(tap), 2 * size - 2 - tap) for tap in taps]
        elif self.edge == "symmetric":
            taps = [min(max(tap, -tap - 1), 2 * size - 1 - tap) for tap in taps]
        elif self.edge == "replicate":
            taps = [min(max(tap, 0), size - 1) for tap in taps]
        return [tap for tap in taps if 0 <= tap < size]


Span = tuple[int, int]


def _hull(spans: list[Span]) -> Span:
    return min(first for first, _ in spans), max(last for _, last in spans)


@dataclass(frozen=True)
class Endless:
    """The first and last pixel that each position sees of an input without edges.

    Behind an upsampling, neighbours see patches of different sizes. The pattern repeats:
    `spans` is one period of it, and each period lies `advance` pixels further on.
    """

    spans: tuple[Span, ...] = ((0, 0),)
    advance: int = 1

    @classmethod
    def start(cls, size: int | None) -> "Endless":
        return cls()

    @property
    def field(self) -> int:
        return max(last - first + 1 for first, last in self.spans)

    @property
    def stride(self) -> Fraction:
        return Fraction(self.advance, len(self.spans))

    def at(self, position: int) -> Span:
        periods, phase = divmod(position, len(self.spans))
        first, last = self.spans[phase]
        return first + periods * self.advance, last + periods * self.advance

    def through(self, window: Window, size: int | None) -> "Endless | None":
        period, advance = len(self.spans), self.advance
        if window.transposed:
            period *= window.stride
        else:
            common = gcd(period, window.stride)
            period, advance = period // common, advance * window.stride // common
        if period > LONGEST_PERIOD:
            return None
        taps = [window.taps(position) for position in range(period)]
        if not all(taps):  # Some positions see nothing, so the axes are not independent.
            return None
        return Endless(tuple(_hull([self.at(tap) for tap in read]) for read in taps), advance)

    def joined(self, other: "Endless") -> "Endless | None":
        period = lcm(len(self.spans), len(other.spans))
        if self.stride != other.stride or period > LONGEST_PERIOD:
            return None
        spans = tuple(_hull([self.at(i), other.at(i)]) for i in range(period))
        return Endless(spans, int(self.stride * period))


@dataclass(frozen=True)
class Bounded:
    """The same for a real input, edges included. None is a position that sees only padding."""

    spans: tuple[Span | None, ...]

    @classmethod
    def start(cls, size: int | None) -> "Bounded":
        return cls(tuple((pixel, pixel) for pixel in range(size or 0)))

    def through(self, window: Window, size: int | None) -> "Bounded | None":
        if size is None:
            return None
        taps = (window.taps_within(position, len(self.spans)) for position in range(size))
        return Bounded(tuple(self._seen([self.spans[tap] for tap in read]) for read in taps))

    def joined(self, other: "Bounded") -> "Bounded | None":
        if len(self.spans) != len(other.spans):
            return None
        return Bounded(
            tuple(self._seen([*pair]) for pair in zip(self.spans, other.spans, strict=True))
        )

    @staticmethod
    def _seen(spans: list[Span | None]) -> Span | None:
        real = [span for span in spans if span]
        return _hull(real) if real else None
