"""Arrays in, arrays out. Imports neither Orange nor Qt."""
