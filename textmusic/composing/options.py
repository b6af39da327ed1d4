"""The keywords that composing and editing take. `docs/usage.md` explains each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

REQUEST_OPTIONS = ("key", "meter", "tempo", "bars", "instruments", "loop", "quantize")
SAMPLING_OPTIONS = ("guidance", "guidance_mix", "temperature", "top_p")
DECODING_OPTIONS = ("seed", "on_bar")


class EditOptions(TypedDict, total=False):
    """None is the same as leaving one out."""

    seed: int | None
    guidance: float | None
    guidance_mix: float | None
    temperature: float | None
    top_p: float | None
    key: str | None
    meter: str | None
    tempo: float | None
    instruments: str | Sequence[str] | None
    quantize: bool | None
    constrain: bool
    check_copying: bool
    on_bar: Callable[[int], object] | None


class Options(EditOptions, total=False):
    bars: int | None
    loop: bool | None


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that have a value. An unknown name is refused, as a wrong keyword would be."""
    known = Options.__annotations__
    if unknown := set(options) - set(known):
        raise TypeError(f"no option {min(unknown)!r}: choose from {', '.join(known)}")
    return {name: value for name, value in options.items() if value is not None}


def picked(options: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def nth_options(options: Options, index: int) -> Options:
    """Piece n of a list has the seed `seed + n`."""
    seed = options.get("seed")
    return {**options, "seed": seed + index} if seed is not None and index else options
