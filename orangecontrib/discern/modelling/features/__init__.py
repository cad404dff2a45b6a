"""From a Table's features to a matrix, in training and for new data."""
