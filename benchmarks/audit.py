"""`python -m benchmarks.audit`: the bytes that an audit promises, those that mending frees, and its error."""

import argparse
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.workloads import SCENES, load_view
from kernels.runtime import start

parser = argparse.ArgumentParser(description=__doc__)
names = ["munich", "san_francisco", "staircase", "conference", "world"]
parser.add_argument("scenes", nargs="*", default=names, help=f"of {', '.join(SCENES)} and world")
options, assets = parser.parse_args(), Path(os.environ.get("SANDBOX_ASSETS", ""))

print(f"On {start()}, with all resident.\n")
print("| scene | MB | instances | findings | MB promised | MB freed | GI error |\n|" + " --- |" * 7)
for name in options.scenes:
    scene = sandbox.worlds.open_world(1, 500) if name == "world" else load_view(assets, name, False)[0]
    with redirect_stdout(sys.stderr):  # their notes
        inspection = sandbox.inspect(scene, hysteresis=0, progress=False)
        streamer = sandbox.Streamer(scene, inspection.mended(), hysteresis=0)
        after = np.mean([streamer.step(camera).bytes for camera in inspection.path])
        # Other frames of the same walk, with other random numbers.
        study = sandbox.compare(
            scene, inspection.mended(), frames=23, size=(160, 90), hysteresis=0, progress=False
        )
    cells = [
        name,
        f"{inspection.record.bytes / 2**20:.3g}",
        f"{len(scene.transforms):,}",
        ", ".join(f"{row.instances:,} `{row.fault}`" for row in inspection.findings.itertuples()),
        f"{inspection.total['mean_bytes'] / 2**20:.3f}",
        f"{(inspection.record.bytes - after) / 2**20:.3f}",
        "{error:.2%} (at most {error_high:.2%})".format(**study.table.iloc[0]),
    ]
    print("|", " | ".join(cells), "|", flush=True)
