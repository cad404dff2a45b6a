"""Variable screening and Gaussian discriminant analysis with selection."""
