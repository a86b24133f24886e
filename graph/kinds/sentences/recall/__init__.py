"""Pulsing recall on the part of the stored graph that a cue reaches."""
