from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "orangecontrib.discern"
# Folders at the top of the repository that are installed inside the package.
GUESTS = {f"{PACKAGE}.tutorials": "tutorials", f"{PACKAGE}.docs": "docs"}

TEST = ["pytest>=8.1", "hypothesis", "liac-arff", "dask[distributed]"]

setup(
    name="Orange3-Discern",
    version="0.1.0",
    description="Orange add-on: classifiers that can be explained, for multi-label and wide data.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="GPL-3.0-or-later",
    keywords=["orange3 add-on", "multi-label", "discriminant analysis", "spectra"],
    python_requires=">=3.11",
    packages=[*(f"orangecontrib.{name}" for name in find_packages("orangecontrib")), *GUESTS],
    package_dir=GUESTS,
    package_data={
        f"{PACKAGE}.data.benchmarks": ["checksums.txt"],
        f"{PACKAGE}.docs": ["**/*.md", "**/*.png"],
        f"{PACKAGE}.tutorials": ["*.ows", "data/*"],
        f"{PACKAGE}.widgets": ["icons/*.svg"],
    },
    install_requires=[
        "Orange3>=3.40",
        "joblib>=1.3",
        "markdown-it-py>=3",
        "pooch>=1.8",
        "rdata>=1.0",
        # With 1.10, Orange 3.40's Lasso silently fits ridge, and its MDS fails.
        "scikit-learn>=1.5,<1.10",
        # For rdata. Later releases would upgrade the desktop installers' pandas and NumPy.
        "xarray<2026",
    ],
    extras_require={
        "qt": ["PyQt6", "PyQt6-WebEngine"],
        "qt5": ["PyQt5", "PyQtWebEngine"],
        "test": TEST,
        "dev": [*TEST, "build", "import-linter", "mypy", "ruff"],
    },
    entry_points={
        "orange3.addon": [f"discern = {PACKAGE}"],
        "orange.widgets": [f"Discern = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"discern = {PACKAGE}.tutorials"],
        "orange.canvas.help": [f"html-index = {PACKAGE}.widgets:WIDGET_HELP_PATH"],
    },
)
