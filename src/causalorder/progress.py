"""Following long work: ``with watching(watcher):`` sends the progress of everything in the block to `watcher`."""

from causalorder.runtime.progress import Advance, Watcher, watching

__all__ = ["Advance", "Watcher", "watching"]
