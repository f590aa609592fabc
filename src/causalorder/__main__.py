"""``python -m causalorder``."""

from causalorder.cli.app import program

program()
