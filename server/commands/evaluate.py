"""The `evaluate` command."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from ..options import json_option, memory_option, open_memory, store_option
from ..output import counted, say, say_json
from .classify import stored_attributes

if TYPE_CHECKING:
    from ...graph import Evaluation

_SHOWN_CLASSES = 30


@click.command()
@click.option("--attribute", required=True, metavar="NAME", help="The attribute to predict.")
@click.option("--without", multiple=True, metavar="NAME", help="An attribute not to use. Can be repeated.")
@store_option
@memory_option
@json_option
def evaluate(attribute: str, without: Sequence[str], store: str, memory: str, as_json: bool) -> None:
    """Measure how well `classify` fills in an attribute.

    Learned records are held out in turn and predicted from the others. Prints the accuracy or the error beside that of
    a trivial guess, how much of each class is found, whether confidences hold, and which attributes matter.

    \b
      pulsemem evaluate --attribute species
    """
    from ..files.table import demand_name

    with open_memory(store, memory) as opened:
        stored = stored_attributes(opened)
        unused = [demand_name("--without", name, stored) for name in without]
        result = opened.evaluate(demand_name("--attribute", attribute, stored), unused)
    if as_json:
        return say_json(result)
    for line in _report(result):
        say(line)


def _report(result: "Evaluation") -> Iterator[str]:
    tested = f"{result.attribute}, on {counted(result.tested, 'held-out records')}:"
    if result.accuracy is None:
        yield f"{tested} off by {result.error:,g} on average. Always giving the median is off by {result.baseline:,g}."
    else:
        yield f"{tested} {result.accuracy:.1%} right. Always giving the commonest value is {result.baseline:.1%} right."
    if result.classes:
        yield from ("", "  Records    Found  Precision  Value")
    shown = result.classes if len(result.classes) <= _SHOWN_CLASSES else sorted(result.classes, key=lambda c: c.recall)
    for each in shown[:_SHOWN_CLASSES]:
        precision = "-" if each.precision is None else f"{each.precision:.1%}"
        yield f"{each.count:9,} {each.recall:8.1%} {precision:>10}  {each.value}"
    if len(shown) > _SHOWN_CLASSES:
        yield f"The other {len(shown) - _SHOWN_CLASSES:,} values are found at least as often; --json lists all."
    yield from ("", "  Records    Right  Confidence")
    yield from (f"{band.count:9,} {band.right:8.1%} {band.confidence:11.1%}" for band in result.calibration)
    yield f"Confidence is off by {100 * result.calibration_error:.1f} points on average."
    if result.importance:
        yield from (
            "",
            f"With an attribute shuffled, the {'error rises' if result.accuracy is None else 'accuracy falls'} by:",
        )
    for each in result.importance:
        yield f"{each.loss:9{',g' if result.accuracy is None else '.1%'}}  {each.attribute}"
