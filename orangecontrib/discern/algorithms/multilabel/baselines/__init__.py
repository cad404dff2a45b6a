"""The usual multi-label methods, to compare with."""
