"""ARFF files, label coding, benchmark downloads and simulated samples."""
