"""Reading files and folders for `learn`, `classify` and `watch`. The readers are in `formats/`."""
