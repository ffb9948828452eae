"""Runs comparisons by name. `cargo xtask bench --peers` sets it up, and runs those of speed."""

import argparse
import ctypes.util
import importlib
import importlib.metadata
import os
import sys
import tempfile
from pathlib import Path

import psutil
from command import Ksub
from threadpoolctl import threadpool_info, threadpool_limits

# Each part's module, and the data sets that it needs.
SPEED = {
    "krbm_speed": ("clustering", ""),
    "kmeans_speed": ("clustering", ""),
    "many_centres": ("screening", ""),
    "sparse_kmeans": ("screening", "20news"),
    "umap_speed": ("neighbours", "varied mnist"),
    "kmetrics_speed": ("classification", "mnist"),
    "parquet_speed": ("answers", ""),
    "sift_speed": ("dense_sift", "scene15"),
    "bow_speed": ("bag_of_words", "scene15"),
}
TIMED = SPEED | {
    "map_time": ("maps", "texts uneven"),
    "clear_million": ("clustering", ""),
    "many_classes": ("classification", ""),
    "boosted_trees": ("tables", "tables"),
    "raw_texts": ("tables", "texts"),
    "single_rows": ("answers", "varied"),
    "streaming": ("scale", ""),
    "threads": ("scale", "scene15 mnist"),
    "ten_times": ("scale", ""),
}
PARTS = TIMED | {
    "varied_classes": ("classification", "varied"),
    "novel_digits": ("answers", "mnist"),
    "marker_genes": ("markers", "uneven"),
    "fashion_errors": ("classification", ""),
    "clustering_errors": ("clustering", "yaleb orl coil20 usps mnist"),
    "uneven_clusters": ("uneven", "uneven texts"),
    "cluster_levels": ("uneven", "uneven texts"),
    "raw_topics": ("uneven", "texts"),
    "varied_peers": ("neighbours", "varied"),
    "map_trust": ("maps", "texts uneven varied"),
    "all_of_mnist": ("clustering", "mnist"),
    "texts": ("classification", "20news"),
    "tuned": ("classification", "mnist isolet 20news"),
    "other_methods": ("classification", "mnist isolet 20news"),
    "semi_supervised": ("classification", "mnist"),
    "ordinary_sets": ("classification", "usps"),
    "bow_memory": ("bag_of_words", "caltech101"),
    "cluster_scenes": ("bag_of_words", "scene15"),
    "many_images": ("bag_of_words", ""),
    "pixel_precision": ("pixels", "horses caltech101 scene15"),
    "ranks": ("scale", ""),
}


# The cores' worth of other work that spoils a timing.
MOST_LOAD = 0.15


def refuse_a_loaded_machine() -> None:
    load = sum(psutil.cpu_percent(interval=2, percpu=True)) / 100
    if load > MOST_LOAD:
        sys.exit(f"other work keeps {load:.1f} cores busy, which would spoil the times; let it end")


def describe_peers() -> None:
    """A ratio means little without the peers' versions and kernels."""
    names = (Path(__file__).parent / "requirements.txt").read_text().split()
    installed = {each.name: each.version for each in importlib.metadata.distributions()}
    print(", ".join(f"{name} {installed[name]}" for name in names if name in installed))
    print("OPENBLAS_CORETYPE:", os.environ.get("OPENBLAS_CORETYPE", "unset"))
    for pool in threadpool_info():
        if kernels := pool.get("architecture"):
            print(f"{Path(pool['filepath']).parent.name}: {kernels} kernels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, default=Path("data"), help="the public data sets")
    parser.add_argument("--ksub", type=Path, default=Path("target/release/ksub"))
    parser.add_argument("--peak", type=float, default=0.0, help="the core's peak, in GFLOP/s")
    arguments, skipped = parser.parse_args(), []
    for name in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {name}")
    for name in arguments.parts or SPEED:
        print(f"\n## {name}", flush=True)
        module, sets = PARTS[name]
        folders = [arguments.data / folder for folder in sets.split()]
        missing = [str(folder) for folder in folders if not folder.is_dir()]
        if module in ("dense_sift", "bag_of_words") and not ctypes.util.find_library("vl"):
            missing.append("VLFeat (Debian: libvlfeat-dev)")
        if missing:
            print("not run; missing:", ", ".join(missing))
            skipped.append(name)
            continue
        # Imported first, so that the limit finds the module's libraries.
        part = getattr(importlib.import_module(module), name)
        if name in TIMED:
            refuse_a_loaded_machine()
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            part(Ksub(arguments.ksub, Path(folder), arguments.peak), arguments.data.resolve())
        if name in TIMED:
            refuse_a_loaded_machine()
    describe_peers()
    if skipped:
        sys.exit(f"not run: {', '.join(skipped)}")


if __name__ == "__main__":
    main()
