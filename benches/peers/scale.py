"""ksub against itself: streaming, rows, threads and ranks."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
from command import Ksub, Report, mnist

SHAPE = ["-k", 20, "--dim", 20]
SYNTH = [*SHAPE, "--columns", 128, "--noise", 0.5, "--coefficients", "zero-mean", "--rows"]
ROUNDS = 2
# Stages with less of a serial share are not listed.
LEAST_SHARE = 0.001


def cluster(name: str) -> list[object]:
    return ["cluster", "krbm", name, *SHAPE, "--labels", ":labels"]


def fastest(reports: list[Report]) -> Report:
    return min(reports, key=lambda report: report["wall"])


def arrays(model: Path) -> dict[str, bytes]:
    """All of a model's numbers. The files differ anyway, since each records its command."""
    found = {}

    def keep(name: str, entry: h5py.HLObject) -> None:
        if isinstance(entry, h5py.Dataset) and entry.dtype.kind in "fiu":
            found[name] = np.asarray(entry).tobytes()

    with h5py.File(model) as file:
        file.visititems(keep)
    return found


def streaming(ksub: Ksub, _: Path) -> None:
    for name, rows in (("large.h5", 4_000_000), ("tenth.h5", 400_000)):
        ksub("synth", "-o", name, *SYNTH, rows)
    jobs = {
        "2 GB in memory": [*cluster("large.h5"), "--model", "held.h5"],
        "2 GB streamed": [*cluster("large.h5"), "--memory", "512M", "--model", "streamed.h5"],
        "a tenth of the rows": cluster("tenth.h5"),
    }
    rounds = [{name: ksub(*job, threads=2) for name, job in jobs.items()} for _ in range(ROUNDS)]
    for name in jobs:
        best = fastest([reports[name] for reports in rounds])
        print(f"{name}: {best['wall']:.1f} s, {best['peak_mb']:.0f} MB, error {best['error']:.3%}")
    held, streamed = (arrays(ksub.folder / name) for name in ("held.h5", "streamed.h5"))
    print(f"identical models: {held == streamed}")


def threads(ksub: Ksub, data: Path) -> None:
    """The serial share comes from the idle time on two threads, which the cores' speeds do not touch."""
    ksub("synth", "-o", "million.h5", *SYNTH, 1_000_000)
    pictures = [
        sorted(folder.glob("*.jpg"))[:25] for folder in sorted((data / "scene15").iterdir())
    ]
    lines = (f"{path},{path.parent.name}\n" for paths in pictures for path in paths)
    (ksub.folder / "scenes.csv").write_text("".join(lines))
    digits = ksub.save("digits", *ksub.load(*mnist(data, "train")))
    jobs: dict[str, list[object]] = {
        "cluster krbm": cluster("million.h5"),
        "cluster krbm by its graph": ["cluster", "krbm", *digits, "-k", 10],
        "train kmetrics": ["train", "kmetrics", "million.h5", "--labels", ":labels"],
        "train bow": ["train", "bow", "scenes.csv"],
    }
    for name, job in jobs.items():
        runs = [
            [ksub(*job, "--model", f"{n}.h5", threads=n) for n in (1, 2)] for _ in range(ROUNDS)
        ]
        one, two = (fastest([pair[side] for pair in runs]) for side in (0, 1))
        same = arrays(ksub.folder / "1.h5") == arrays(ksub.folder / "2.h5")
        serial = max((2 * two["wall"] - two["stolen"]) / two["cpu"] - 1, 0)
        print(f"{name}: {one['wall']:.1f} s, {one['wall'] / two['wall']:.2f}x; identical {same}")
        print(f"  serial share {serial:.1%}, on 64 {64 / (1 + 63 * serial):.0f}x")
        for stage, share in sorted(ksub.serial_shares(*job, "--model", "2.h5").items()):
            if share > LEAST_SHARE:
                print(f"    {share:.2%} {stage}", flush=True)


def ten_times(ksub: Ksub, _: Path) -> None:
    shape = ["-k", 10, "--dim", 5, "--columns", 50, "--noise", 0.5, "--coefficients", "zero-mean"]
    for rows in (50_000, 500_000):
        ksub("synth", "-o", f"{rows}.h5", *shape, "--rows", rows)
    jobs: list[list[object]] = [
        ["cluster", name, "-k", 10] for name in ("kmeans", "kflats", "krbm")
    ]
    jobs += [
        ["train", name, "--labels", ":labels"] for name in ("kmetrics", "kflats", "krbm", "svm")
    ]
    for job in [*jobs, ["train", "rbm", "--dim", 20]]:
        few, many = (
            ksub(*job, f"{rows}.h5", "--model", "m.h5")["wall"] for rows in (50_000, 500_000)
        )
        print(f"{job[0]} {job[1]}: {few:.2f} s, then {many / few:.1f}x", flush=True)


def ranks(ksub: Ksub, _: Path) -> None:
    """Needs a build with the feature mpi."""
    ksub("synth", "-o", "odd.h5", *SYNTH, 200_020, "--seed", 1)
    job = [*cluster("odd.h5"), "--sample", 2000, "--stop", "error", "--tolerance", 0, "--epochs"]

    def launch(count: int, epochs: int) -> Report:
        start = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", count, ksub.binary]
        line = map(str, [*start, *job, epochs, "-o", f"{count}.npy", "--json", "-q"])
        return dict(json.loads(subprocess.check_output(list(line), cwd=ksub.folder)))

    ksub(*job, 6, "-o", "1.npy")
    for count in (2, 3):
        short, long = (launch(count, epochs)["bytes_exchanged"] for epochs in (1, 6))
        same = (np.load(ksub.folder / "1.npy") == np.load(ksub.folder / f"{count}.npy")).mean()
        print(
            f"{count} ranks: {same:.4%} agree; each sends {(long - short) / 5:,.0f} bytes an epoch"
        )
