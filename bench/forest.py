"""Forests of 100 trees on the Cortex-M4: strop's C beside emlearn's.

Both are built by the same compiler, linked alike, counted under QEMU and simulated, so the figures
repeat exactly. Each side gets the same scikit-learn forest and gives a class for the same rows.
emlearn's int16 forms need whole features, so a data set with fractions is scaled and rounded before
training, and emlearn is not charged for making the int16s. `agree` is the share of rows on which
the class is scikit-learn's. emlearn's default is a majority vote, and `8-bit` rounds the leaves'
probabilities; strop adds them as floats, and also gives the scores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import onnx
import skl2onnx
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

ROOT = Path(__file__).resolve().parents[1]
STROP = Path(os.environ.get("STROP", ROOT / "build/release/strop"))
DATA_SETS = ["iris", "wine", "breast_cancer", "digits"]

# emlearn's function behind the interface of generated C. The class follows the features.
PEER_SOURCE = """
#include "m.h"
void *m_input(void *arena, int index) {{ return arena; }}
const void *m_output(const void *arena, int index) {{ return (const char *)arena + {offset}; }}
void m_reset(void *arena) {{}}
__attribute__((noinline)) static void m_step_0(int8_t *arena) {{
  *(int32_t *)(arena + {offset}) = forest_predict((const {element} *)arena, {features});
}}
int m_run(void *arena) {{ m_step_0(arena); return 0; }}
"""


@dataclass(frozen=True)
class Peer:
    method: str
    element: str
    optimization: str
    leaf_bits: int = 0

    def __str__(self) -> str:
        leaves = f" {self.leaf_bits}-bit" if self.leaf_bits else ""
        return (
            f"emlearn {self.method} {self.element.removesuffix('_t')}{leaves} {self.optimization}"
        )


PEERS = [
    Peer("inline", "float", "-O2"),
    Peer("inline", "int16_t", "-O2"),
    Peer("inline", "int16_t", "-Os"),
    Peer("loadable", "int16_t", "-O2"),
    Peer("loadable", "int16_t", "-Os"),
]
SOFT_PEERS = [Peer("inline", "int16_t", "-O2", 8), Peer("loadable", "int16_t", "-Os", 8)]


def run(*command: object) -> str:
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"{' '.join(process.args)} failed:\n{process.stderr}")
    return process.stdout


def whole_features(name: str) -> tuple[Any, Any]:
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if not np.array_equal(x, x.round()):
        x = (x / np.abs(x).max(axis=0) * 32767).round()
    return x.astype(np.float32), y


def write_peer(folder: Path, forest: Any, peer: Peer, rows: Any) -> Any:
    """Returns the rows as its C takes them."""
    rows = rows.astype(np.float32 if peer.element == "float" else np.int16)
    converted = emlearn.convert(
        forest, method=peer.method, dtype=peer.element, leaf_bits=peer.leaf_bits
    )
    source = converted.save(name="forest", include_proba=False)
    offset = -(-rows[0].nbytes // 4) * 4
    sizes = {
        "ARENA_BYTES": offset + 4,
        "ARENA_ALIGN": 4,
        "INPUT_0_BYTES": rows[0].nbytes,
        "OUTPUT_0_BYTES": 4,
    }
    (folder / "m.h").write_text(
        "".join(f"#define M_{name} {size}\n" for name, size in sizes.items())
    )
    source += PEER_SOURCE.format(offset=offset, element=peer.element, features=rows.shape[1])
    (folder / "m.c").write_text(source)
    return rows


def report(title: object, folder: Path, optimization: str, rows: Any, classes: Any) -> None:
    rows.tofile(inputs := folder / "inputs")
    flash, *calls = run(
        STROP.with_name("simulate_c"), folder, "cortex-m4", optimization, inputs
    ).splitlines()
    instructions, cycles, answers = np.array([line.split() for line in calls], dtype=int).T
    agreement = np.mean(answers == classes)
    figures = (
        f"{int(flash):>9,}{instructions.mean():>14,.0f}{cycles.mean():>9,.0f}{agreement:>8.0%}"
    )
    print(f"  {title!s:<36}{figures}", flush=True)


def compare(name: str, depth: int | None, count: int, folder: Path) -> None:
    x, rows, y, _ = train_test_split(*whole_features(name), test_size=0.25, random_state=0)
    forest = RandomForestClassifier(100, max_depth=depth, random_state=0).fit(x, y)
    rows = rows[:count]
    classes = forest.predict(rows)
    tests = sum(tree.tree_.node_count // 2 for tree in forest.estimators_)
    print(
        f"\n{f'{name}, depth {depth}, {tests:,} tests':<38}    flash  instructions   cycles   agree"
    )

    onnx.save(skl2onnx.to_onnx(forest, x[:1]), model := folder / "forest.onnx")
    for goal, optimization in [("balanced", "-O2"), ("flash", "-Os")]:
        run(
            STROP,
            "compile",
            model,
            "--target",
            "cortex-m4",
            "--optimize",
            goal,
            "--name",
            "m",
            "-o",
            folder,
        )
        report(f"strop {goal} {optimization}", folder, optimization, rows, classes)
    for peer in PEERS + (SOFT_PEERS if depth else []):
        report(peer, folder, peer.optimization, write_peer(folder, forest, peer, rows), classes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", action="append", choices=DATA_SETS)
    parser.add_argument("--depth", action="append", type=int, help="0 is no limit")
    parser.add_argument("--rows", type=int, default=100, help="at most, to average over")
    arguments = parser.parse_args()
    os.environ["CPATH"] = emlearn.includedir
    for name in arguments.data or DATA_SETS:
        for depth in arguments.depth or [0, 5]:
            with tempfile.TemporaryDirectory() as folder:
                compare(name, depth or None, arguments.rows, Path(folder))


if __name__ == "__main__":
    main()
