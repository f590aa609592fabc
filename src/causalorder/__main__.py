"""``python -m causalorder``."""

from causalorder.cli.app import main

main()
