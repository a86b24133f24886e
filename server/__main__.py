"""`python -m pulsemem.server` is the `pulsemem` command."""

from .cli import main

main()
