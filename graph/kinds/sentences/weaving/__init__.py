"""Building the stored graph of words, cells and episodes, and recounting it."""
