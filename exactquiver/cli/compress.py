"""`exactquiver compress`: write the smallest network that the QR decomposition gives."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from exactquiver.cli.interrupts import tidily
from exactquiver.cli.options import activation, load, output_radial_option, radial_option
from exactquiver.cli.output import say

if TYPE_CHECKING:
    import exactquiver as eq

_SAMPLES = 64


@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(path_type=Path))
@radial_option
@output_radial_option
@click.option("--minimal", is_flag=True, help="Take the widths from the ranks of the weights, not from their shapes.")
def compress(source: Path, target: Path, radial: str | None, output_radial: str | None, minimal: bool) -> None:
    """Compress a radial network without changing its function.

    IN and OUT are .json, .safetensors, .npz or .pt files. A state dict needs --radial, and keeps its key names and its
    dtype (half precision becomes float32), so that OUT loads into the same class at the new widths.
    """
    import exactquiver as eq
    from exactquiver.arithmetic.decide import conditions_of
    from exactquiver.arithmetic.printing import brief
    from exactquiver.files.storage import holds_tensors
    from exactquiver.networks.network import require_radial

    original, result = map(os.path.expanduser, (source, target))
    if os.path.exists(original) and os.path.exists(result) and os.path.samefile(original, result):
        raise eq.Error(f"writing to {target} would replace the original. Give OUT another name.")
    loaded = load(source, activation(radial), activation(output_radial))
    before = loaded.weights if isinstance(loaded, eq.Network) else loaded
    if isinstance(loaded, eq.Network):
        require_radial(loaded)
    decomposition = eq.decompose(before, minimal=minimal)
    shrinks = decomposition.R.dims != before.dims
    # Turning weights that can't shrink would only add rounding.
    after = decomposition.R if shrinks else before
    like = source if holds_tensors(source) and holds_tensors(target) else None
    with tidily():
        eq.save(loaded.with_weights(after) if isinstance(loaded, eq.Network) else after, target, like=like)

    for vertex in before.quiver.hidden:
        say(f"Width at vertex {vertex}: {before.dims[vertex]} -> {after.dims[vertex]}")
    say(f"Weights: {before.parameter_count:,} -> {after.parameter_count:,}")
    if not shrinks:
        hint = "" if minimal else " If its layers have low rank, try --minimal."
        say(f"This network can't shrink: no hidden layer is wider than what feeds it. It is unchanged.{hint}")
    elif before.symbols:
        for condition in conditions_of(decomposition.assumed):
            say(f"Assumed non-zero: {brief(condition)}")
    if before.system.epsilon:
        say(_measured(loaded, target))
    say(f"Wrote {target}.")


def _measured(original: eq.Network | eq.Representation, target: Path) -> str:
    """How far the file, as it was written, is from the original."""
    import numpy as np

    import exactquiver as eq

    note = "" if isinstance(original, eq.Network) else " with squash"
    net = original if isinstance(original, eq.Network) else eq.Network(original, eq.Radial("squash"))
    inputs = np.random.default_rng(0).standard_normal((_SAMPLES, net.input_width))
    try:
        written = eq.load(target, net.activations)
        assert isinstance(written, eq.Network)
        a, b = (np.array(network(inputs).tolist()) for network in (net, written))
    except eq.Error as error:
        return f"The difference could not be measured. {error}"
    difference, size = (np.abs(array).max(initial=0) for array in (a - b, a))
    return (
        f"Largest difference on {_SAMPLES} random inputs{note}: {_figure(difference)}, in outputs up to {_figure(size)}"
    )


def _figure(number: object) -> str:
    """Two digits of a float, or of an mp number beyond a float's range."""
    from decimal import Decimal

    return f"{Decimal(str(number)):.2g}" if number else "0"
