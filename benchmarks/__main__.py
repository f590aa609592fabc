"""``python -m benchmarks [AREA ...]``: time every feature beside its fastest peer, as Markdown tables."""

import pkgutil
import sys
from importlib import import_module

from benchmarks import speed
from benchmarks.harness import Row, Timing


def _duration(timing: Timing) -> str:
    shown = f"{timing.seconds * 1000:.3g} ms" if timing.seconds < 0.9995 else f"{timing.seconds:.3g} s"
    return f"over {shown}" if timing.cut_off else shown


def _line(row: Row) -> str:
    peer = ratio = ""
    if row.peer:
        peer = f"{row.peer_name}: {_duration(row.peer)}"
        times = row.peer.seconds / row.ours.seconds
        ratio = ("over " if row.peer.cut_off else "") + (f"{times:,.0f}" if times >= 10 else f"{times:.2f}")
    growth = "" if row.growth is None else f"{row.growth:.1f}"
    cells = [row.feature, row.size, _duration(row.ours), f"{row.ours.peak_mb:,.0f}", peer, ratio, growth, row.note]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    """Run the named areas, or all of them."""
    for area in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(speed.__path__)]:
        print(f"\n### {area}\n")
        print("| Feature | Input | Time | Peak MB | Peer | Times faster | Growth at 10x | Note |")
        print("|---" * 8 + "|")
        for row in import_module(f"{speed.__name__}.{area}").rows():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
