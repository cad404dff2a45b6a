"""Label columns: finding, reading and describing them."""
