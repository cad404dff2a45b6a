"""Public data sets and simulated samples."""
