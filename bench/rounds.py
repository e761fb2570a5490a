"""Contenders that take turns, and the ratios of their rates."""

import statistics

from contender import Contender, Epoch
from results import Row, ratios


def take_turns(contenders: list[Contender], rounds: int) -> dict[str, list[Epoch]]:
    """Each contender's epochs; the first is the warm-up."""
    epochs = {contender.name: [contender.run_epoch()] for contender in contenders}
    for turn in range(rounds):
        for contender in contenders[:: -1 if turn % 2 else 1]:
            epochs[contender.name].append(contender.run_epoch())
    for contender in contenders:
        contender.close()
    return epochs


def summary(epochs: dict[str, list[Epoch]], ratio_heading: str) -> list[Row]:
    """A row for each contender, with the ratio of the first one's rate to its own."""
    rates = {name: [epoch.rate for epoch in own[1:]] for name, own in epochs.items()}
    first = next(iter(rates))
    return [
        {
            "Loader": name,
            "Samples/s": statistics.median(rates[name]),
            "First epoch": own[0].rate,
            "CPU µs/sample": 1000 * statistics.median(e.cpu_ms_per_sample for e in own[1:]),
            "Peak MB": max(epoch.peak_mb for epoch in own),
            ratio_heading: None if name == first else ratios(rates[first], rates[name]),
        }
        for name, own in epochs.items()
    ]
