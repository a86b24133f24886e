"""The soak: writers and readers on two servers, while things break. Run `python -m tests.soak --help`."""
