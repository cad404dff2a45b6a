"""Runs every benchmark whose name starts with the argument: `python -m benchmarks speed`."""

import pkgutil
import subprocess
import sys

import benchmarks

prefixes = tuple(sys.argv[1:]) or ("accuracy", "speed")
for module in pkgutil.iter_modules(benchmarks.__path__):
    if module.name.startswith(prefixes):
        # A process each, so that one's memory and threads do not slow the next.
        subprocess.run([sys.executable, "-m", f"benchmarks.{module.name}"], check=True)
