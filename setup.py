from pathlib import Path

from setuptools import find_namespace_packages, setup

PACKAGE = "orangecontrib.discern"
README = Path(__file__).with_name("README.md")

setup(
    name="Orange3-Discern",
    version="0.1.0",
    description="Orange add-on: classifiers that can be explained, for multi-label and wide data.",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "multi-label", "discriminant analysis", "spectra"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    install_requires=["Orange3>=3.40", "joblib>=1.3", "pooch>=1.8", "rdata>=1.0"],
    entry_points={
        "orange3.addon": [f"discern = {PACKAGE}"],
        "orange.widgets": [f"Discern = {PACKAGE}.widgets"],
    },
)
