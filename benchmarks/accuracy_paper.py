"""Our figures for Bierman's twelve procedures, beside those of the paper's Tables 2 to 5."""

from pathlib import Path

import pandas as pd

from benchmarks.procedures import DATA_SETS, PROCEDURES
from benchmarks.timing import print_table
from orangecontrib.discern import evaluate_on_test, load_benchmark

MEASURES = ("hamming_loss", "f_score", "accuracy", "combined")
PUBLISHED = pd.read_csv(Path(__file__).with_name("bierman-tables.csv"), index_col=[0, 1])


def verdict(name: str, procedure: str, gap: float) -> str:
    """The paper gives no rank, and its Scene figures with threshold 1 do not reproduce."""
    if procedure.startswith("RR") or (name == "scene" and procedure.endswith("1")):
        return "none"
    return "met" if (abs(gap) <= 0.015 if name == "yeast" else gap >= -0.03) else "MISSED"


def main() -> None:
    cells: dict[str, list[str]] = {procedure: [] for procedure in PROCEDURES}
    for name in DATA_SETS:
        scores = evaluate_on_test(*load_benchmark(name), list(PROCEDURES.values())).scores
        rows = []
        for i, procedure in enumerate(PROCEDURES):
            published = PUBLISHED.loc[name, procedure]
            pairs = [f"{scores[m][i]:.3f} ({published[m]:.3f})" for m in MEASURES]
            gap = scores["combined"][i] - published["combined"]
            rows.append([procedure, *pairs, verdict(name, procedure, gap)])
            cells[procedure].append(pairs[-1])
        print_table(["Procedure", *MEASURES, "Target"], rows, f"{name}: ours (the paper's)")
    rows = [[procedure, *pairs] for procedure, pairs in cells.items()]
    print_table(["Procedure", *DATA_SETS], rows, "combined: ours (the paper's)")


if __name__ == "__main__":
    main()
