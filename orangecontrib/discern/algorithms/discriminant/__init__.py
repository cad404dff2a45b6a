"""Variable screening and Gaussian discriminant analysis for wide data."""
