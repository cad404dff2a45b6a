"""Ridge regression of all labels at once, with held-out scores: one module per solver."""
