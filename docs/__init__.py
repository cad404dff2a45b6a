"""The manual. It is installed with the package, for the widgets' help."""
