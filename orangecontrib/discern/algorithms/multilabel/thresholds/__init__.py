"""From scores to probabilities and label sets."""
