"""The example workflows, with the simulated data they open."""
