"""D-separation in a DAG, in time linear in its edges. Sets of nodes are integers, as in `numerics.bitsets`."""

from collections.abc import Sequence

from causalorder.numerics.bitsets import members


def d_connected(parents: Sequence[int], children: Sequence[int], source: int, given: int) -> int:
    """The nodes that a walk from `source` reaches, turning back at given nodes and passing through all others."""
    rising, falling = 1 << source, 0
    risen = fallen = 0
    while rising or falling:
        risen, fallen = risen | rising, fallen | falling
        up = down = 0
        for node in members(rising & ~given | falling & given):
            up |= parents[node]
        for node in members((rising | falling) & ~given):
            down |= children[node]
        rising, falling = up & ~risen, down & ~fallen
    return risen | fallen
