"""Kinds of data, made as JSON Lines. Each record has the fields that the cases name, and then what its kind is about.

As a script, it writes the kind that is named to a folder.
"""

import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

GROUPS = 100
WORDS = "the order left Łódź, and a note said \"fragile\" so it went by road & rail to the depot at dawn".split()
# So many different tails are made, and then drawn from.
TAILS = 4096
LEVELS = 24


def members(record: dict[str, object]) -> str:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"))[1:-1]


def words(dice: random.Random, count: int) -> str:
    return " ".join(dice.choices(WORDS, k=count))


def scalar(dice: random.Random, column: int) -> object:
    return words(dice, 1) if column % 2 else dice.randrange(10**6)


def plain(dice: random.Random) -> str:
    return members({"day": f"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}", "note": words(dice, 5)})


def wide(dice: random.Random) -> str:
    return members({f"column_{column}": scalar(dice, column) for column in range(295)})


def long(dice: random.Random) -> str:
    return members({"story": "\n".join(words(dice, 100) for _ in range(dice.randint(4, 28)))})


def deep(dice: random.Random) -> str:
    inner = {"end": [{"at": dice.randrange(100)} for _ in range(2)]}
    for level in range(LEVELS):
        inner = {"n": scalar(dice, level), "inner": inner}
    return members(inner)


def shapes(dice: random.Random) -> str:
    return members({f"field_{column}": scalar(dice, column) for column in dice.sample(range(40), dice.randint(1, 12))})


def keys(dice: random.Random) -> str:
    """The record's number takes the place of each `#`."""
    return members({"seen_#": words(dice, 2), "by_id": {f"user_#_{place}": dice.randrange(100) for place in range(3)}})


@dataclass(frozen=True)
class Kind:
    name: str
    tail: Callable[[random.Random], str]
    records: int
    """How many make about 16 MB, or else a thousand files."""
    per_file: int | None = None

    def write(self, folder: Path, records: int, seed: int) -> None:
        dice, per_file = random.Random(seed), self.per_file or records
        tails = [self.tail(dice) for _ in range(min(TAILS, records, self.records // 8))]
        for first in range(0, records, per_file):
            with open(folder / f"{first:08}.jsonl", "w", encoding="utf-8") as file:
                for number in range(first + 1, min(first + per_file, records) + 1):
                    bits = dice.getrandbits(48)
                    file.write(
                        f'{{"id":{number},"code":"{bits:012x}-{number}","group":"g{bits % GROUPS}",'
                        f'"amount":{bits % 99_991 / 100:.2f},"tags":["new","t{bits % 7}"],'
                        f'{tails[bits % len(tails)].replace("#", str(number))}}}\n'
                    )


KINDS = (
    Kind("plain", plain, 110_000),
    Kind("wide", wide, 2_800),
    Kind("long", long, 2_000),
    Kind("deep", deep, 25_000),
    Kind("shapes", shapes, 75_000),
    Kind("keys", keys, 85_000),
    Kind("files", plain, 25_000, per_file=25),
)

if __name__ == "__main__":
    name, target = sys.argv[1:]
    chosen = next(kind for kind in KINDS if kind.name == name)
    chosen.write(Path(target), chosen.records, seed=2)
