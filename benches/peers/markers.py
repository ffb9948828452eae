"""The markers of ksub's clusters of cells, against scanpy's for the same clusters."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy
from command import Ksub
from scipy import sparse

TOP = 10


def marker_genes(ksub: Ksub, data: Path) -> None:
    # anndata cannot write the strings of pandas 3.
    pd.set_option("future.infer_string", False)
    for name in ("cbmc", "kidney"):
        with np.load(data / f"uneven/{name}.npz") as file:
            cells = anndata.AnnData(sparse.csr_matrix(file["x"].astype(np.float32)))
            classes = len(set(file["y"]))
        cells.var_names = [f"gene-{column}" for column in range(cells.n_vars)]
        cells.write_h5ad(ksub.folder / "cells.h5ad")
        outputs = ["--markers", "markers.csv", "--table", "out.h5ad"]
        run = ksub("cluster", "krbm", "cells.h5ad", "-k", classes, *outputs)
        markers = pd.read_csv(ksub.folder / "markers.csv")

        cells = anndata.read_h5ad(ksub.folder / "out.h5ad")
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
        groups = [group for group in run["groups"] if group["size"] > 1]
        labels = [str(group["label"]) for group in groups]
        scanpy.tl.rank_genes_groups(cells, "ksub_label", groups=labels, method="wilcoxon")
        shared = []
        for group, label in zip(groups, labels, strict=True):
            theirs = set(cells.uns["rank_genes_groups"]["names"][label][:TOP])
            own = markers.column[markers.label == group["label"]][:TOP]
            shared.append([len(theirs.intersection(genes)) for genes in (own, group["top"])])
        least, mean = np.min(shared, axis=0), np.mean(shared, axis=0)
        print(
            f"{name}, {len(groups)} clusters, of scanpy's top {TOP}: --markers has {mean[0]:.1f}, least {least[0]}; `top` has {mean[1]:.1f}, least {least[1]}",
            flush=True,
        )
