"""Ridge regression of many targets at once, with held-out scores."""
