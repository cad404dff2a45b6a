"""Ways of splitting the classes into blocks: the subproblems of a classification."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

Block = tuple[int, ...]
Partition = tuple[Block, ...]
"""Disjoint blocks of class indices. Classes in no block take no part in the subproblem."""

ALL = "all partitions"
TWO_BLOCKS = "two-block partitions"
PAIRS = "one-vs-rest and pairs"

MAX_CLASSES_FOR_ALL = 8
MAX_CLASSES_FOR_TWO_BLOCKS = 14
COMFORTABLE_SCORES = 20_000_000
MAX_SCORES = 100_000_000


def choose_partitions(n_classes: int, n_features: int) -> tuple[str, list[Partition]]:
    """Return the name and the members of the richest family that is practical to score."""
    for family, most_classes, members in (
        (ALL, MAX_CLASSES_FOR_ALL, all_partitions),
        (TWO_BLOCKS, MAX_CLASSES_FOR_TWO_BLOCKS, two_block_partitions),
    ):
        if n_classes <= most_classes:
            partitions = members(n_classes)
            if len(partitions) * n_features <= COMFORTABLE_SCORES:
                return family, partitions
    partitions = rests_and_pairs(n_classes)
    if len(partitions) * n_features > MAX_SCORES:
        raise ValueError(
            f"{n_classes} classes and {n_features:,} features need more than the limit of "
            f"{MAX_SCORES:,} Bayes factors. Merge classes or use the Kolmogorov filter."
        )
    return PAIRS, partitions


def all_partitions(n_classes: int) -> list[Partition]:
    """Return every partition into two or more blocks, those with fewer blocks first."""
    return sorted(map(canonical, _set_partitions(n_classes)), key=len)[1:]


def two_block_partitions(n_classes: int) -> list[Partition]:
    """Return every split of the classes in two."""
    return [
        _against_rest(block, n_classes)
        for size in range(1, n_classes)
        for block in combinations(range(1, n_classes), size)
    ]


def rests_and_pairs(n_classes: int) -> list[Partition]:
    """Return each class against the rest, then each class against each other one."""
    rests = [_against_rest((k,), n_classes) for k in range(n_classes)]
    pairs = [((a,), (b,)) for a, b in combinations(range(n_classes), 2)]
    return list(dict.fromkeys(rests + pairs))


def canonical(blocks: Iterable[Iterable[int]]) -> Partition:
    """Return the one spelling of a partition: sorted blocks, the smaller ones first."""
    ordered = sorted(tuple(sorted(block)) for block in blocks)
    return tuple(sorted(ordered, key=len))


def among(partitions: Iterable[Iterable[Iterable]], classes: Sequence) -> list[Partition]:
    """Turn partitions of class values into partitions of indices into `classes`.

    Absent classes, as in a cross-validation fold, are left out, and so is a partition that
    then has fewer than two blocks.
    """
    index = {value: k for k, value in enumerate(classes)}
    found = []
    for partition in partitions:
        blocks = [[index[value] for value in block if value in index] for block in partition]
        if sum(map(len, blocks)) > len(set().union(*blocks)):
            raise ValueError("A class may stand in only one block of a partition.")
        found.append(canonical(filter(None, blocks)))
    usable = [partition for partition in dict.fromkeys(found) if len(partition) > 1]
    if not usable:
        raise ValueError(
            "None of the chosen partitions separates classes of this data. Choose others."
        )
    return usable


def _against_rest(block: Block, n_classes: int) -> Partition:
    return canonical([block, set(range(n_classes)).difference(block)])


def _set_partitions(n_classes: int) -> Iterator[Partition]:
    if n_classes == 0:
        yield ()
        return
    last = n_classes - 1
    for blocks in _set_partitions(last):
        for i, block in enumerate(blocks):
            yield (*blocks[:i], (*block, last), *blocks[i + 1 :])
        yield (*blocks, (last,))
