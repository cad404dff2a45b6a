"""Timing a call, comparing it with a peer, and printing Markdown tables."""

import gc
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from time import perf_counter

import scipy.sparse as sp
from Orange.data import Table

Call = Callable[[], object]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    """The most memory that Python and NumPy held at once, beyond what they held before."""


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Measurement
    peer: Measurement

    @property
    def speedup(self) -> float:
        return self.peer.seconds / self.ours.seconds


def best_time(call: Call, repeats: int = 3) -> float:
    """Return the seconds that the quickest of `repeats` calls took."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)


def peak_memory(call: Call) -> float:
    """Return the peak of the call's extra memory, in megabytes."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(call: Call, repeats: int = 3) -> Measurement:
    """Time a call. Memory is traced in a call of its own, because tracing slows it."""
    return Measurement(best_time(call, repeats), peak_memory(call))


def compare(work: str, ours: Call, peer: Call, repeats: int = 3) -> Comparison:
    """Measure our call and the peer's in the same run."""
    return Comparison(work, measure(ours, repeats), measure(peer, repeats))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    if title:
        print(f"### {title}\n")
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_comparisons(title: str, comparisons: Iterable[Comparison]) -> None:
    """Print times, memory and speed-ups, with the geometric mean of several."""
    done = list(comparisons)
    header = ["Work", "Ours (s)", "Peer (s)", "Ours (MB)", "Peer (MB)", "Speed-up"]
    rows = [
        [
            c.work,
            *(f"{side.seconds:.3g}" for side in (c.ours, c.peer)),
            *(f"{side.megabytes:.0f}" for side in (c.ours, c.peer)),
            f"{c.speedup:.1f}x",
        ]
        for c in done
    ]
    if len(done) > 1:
        mean = geometric_mean(c.speedup for c in done)
        rows.append(["Geometric mean", "", "", "", "", f"{mean:.1f}x"])
    print_table(header, rows, title)


def print_costs(title: str, workloads: Iterable[tuple[str, Table, Call]]) -> None:
    """Print the time and memory of calls that have no peer, beside the size of their data."""

    def cost(work: str, data: Table, call: Call) -> list[str]:
        measured = measure(call, repeats=1)
        stored = 12 * data.X.nnz if sp.issparse(data.X) else data.X.nbytes
        size = "{:,} x {:,}".format(*data.X.shape), f"{stored / 1e6:.0f}"
        return [work, *size, f"{measured.seconds:.3g}", f"{measured.megabytes:.0f}"]

    header = ["Work", "Data", "Data (MB)", "Seconds", "Extra memory (MB)"]
    print_table(header, (cost(*workload) for workload in workloads), title)
