"""The figures of a case on one kind of data, and how far each is from what it should be."""

from collections.abc import Iterator
from dataclasses import dataclass

from goals import MOST_MEGABYTES, verdict
from timing import Timing

from .cases import Case

FEW_RECORDS = 100
MOST_MILLISECONDS = 30
MOST_PREVIEW_MILLISECONDS = 300
# The budget of the steps that hold records, beside what streaming may take.
MOST_HELD_MEGABYTES = 256 + MOST_MEGABYTES
# Up to these factors, a difference may be noise or the nature of the data.
TOLERATED_GROWTH = 1.5
TOLERATED_COST = 3
# Below this, start-up and noise hide how time grows.
LEAST_SECONDS = 0.02

HEADER = (
    f"| Case | Data | {FEW_RECORDS} records, ms | Preview, ms | Records | µs a record | ns a byte | Cores in use "
    "| Growth of a record's time | Peak MB | Polars takes |\n|---|---|" + "--:|" * 9
)


@dataclass(frozen=True)
class Figures:
    case: Case
    kind: str
    few: Timing
    preview: Timing
    records: tuple[int, int]
    runs: tuple[Timing, Timing]
    bytes: int
    """Of the larger input, as JSON Lines."""
    peer: Timing | None

    @property
    def work(self) -> tuple[float, ...]:
        """The seconds of each run beyond its start-up."""
        return tuple(max(run.seconds - self.few.seconds, 1e-3) for run in self.runs)

    @property
    def cost(self) -> float:
        return self.work[1] / self.bytes * 1e9

    @property
    def growth(self) -> float | None:
        """1 if time grows as the input does."""
        (smaller, larger), (fewer, more) = self.work, self.records
        return larger / more / (smaller / fewer) if smaller >= LEAST_SECONDS else None

    def row(self) -> str:
        smaller, larger = self.runs
        cells = (
            self.case.name,
            self.kind,
            f"{self.few.seconds * 1e3:.0f}",
            f"{self.preview.seconds * 1e3:.0f}",
            f"{self.records[0]:,}, {self.records[1]:,}",
            f"{self.work[1] / self.records[1] * 1e6:.2f}",
            f"{self.cost:.1f}",
            f"{larger.processor_seconds / larger.seconds:.1f}",
            f"{self.growth:.2f}" if self.growth else "",
            f"{smaller.megabytes:.0f}, {larger.megabytes:.0f}",
            f"{self.peer.seconds / larger.seconds:.2f} times" if self.peer else "",
        )
        return f"| {' | '.join(cells)} |"

    def measures(self, plain: "Figures | None") -> Iterator[tuple[float, str]]:
        """Each with the factor by which it is over its bound."""
        few, preview, (smaller, larger) = self.few.seconds * 1e3, self.preview.seconds * 1e3, self.runs
        most = MOST_HELD_MEGABYTES if self.case.holds else MOST_MEGABYTES
        yield few / MOST_MILLISECONDS, f"{FEW_RECORDS} records take {few:.0f} ms"
        yield preview / MOST_PREVIEW_MILLISECONDS, f"a preview takes {preview:.0f} ms"
        yield larger.megabytes / most, f"memory goes from {smaller.megabytes:.0f} to {larger.megabytes:.0f} MB"
        if self.growth:
            yield self.growth / TOLERATED_GROWTH, f"a record takes {self.growth:.1f} times as long in the larger input"
        if plain:
            yield self.cost / plain.cost / TOLERATED_COST, f"a byte costs {self.cost / plain.cost:.1f} times a plain one"
        if self.peer:
            yield larger.seconds / self.peer.seconds, f"it takes {larger.seconds / self.peer.seconds:.1f} times as long as Polars"


def print_quick(figures: list[Figures]) -> None:
    quick = sum(it.few.seconds * 1e3 < MOST_MILLISECONDS for it in figures)
    print(f"{FEW_RECORDS} records in under {MOST_MILLISECONDS} ms: {quick} of {len(figures)} cases, {verdict(quick == len(figures))}.")


def print_gaps(figures: list, most: int) -> None:
    """Of the runner's figures or the window's."""
    plain = {it.case.name: it for it in figures if it.kind == "plain"}
    gaps = [(factor, it, what) for it in figures for factor, what in it.measures(plain.get(it.case.name)) if factor > 1]
    gaps.sort(key=lambda gap: -gap[0])
    print(f"Gaps: {len(gaps)}, the worst first.\n\n| Times its bound | Case | Data | Gap |\n|--:|---|---|---|")
    for factor, it, what in gaps[:most]:
        print(f"| {factor:.1f} | {it.case.name} | {it.kind} | {what} |")
