"""Tools for running, illustrating and packaging the add-on."""
