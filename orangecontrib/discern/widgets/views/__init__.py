"""Drawing, kept apart from the widgets that own the settings."""
