#!/usr/bin/env python3
"""Times `scx fairness` on the bundled examples and on a larger auction. Usage: benches/fairness.py PATH_OF_SCX

Each command runs once to fill the build cache, so the times leave out solc, and then three times; the best counts.
"""

import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time
from typing import Any

EXAMPLES = pathlib.Path(__file__).resolve().parent.parent / "examples" / "fairness"


def measure(root: pathlib.Path, *arguments: str, runs: int = 3) -> tuple[float, float, float, Any]:
    """Returns the wall seconds, the CPU seconds, the peak MiB and the report of the fastest run."""
    command = [sys.argv[1], "fairness", "--root", str(root), "--json", "--quiet", *arguments]
    subprocess.run([*command, "--depth=0"], stdout=subprocess.DEVNULL, check=False)
    results = []
    for _ in range(runs):
        began = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.PIPE)
        assert child.stdout
        report = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
        results.append((time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, report))
    return min(results, key=lambda result: result[0])


with tempfile.TemporaryDirectory() as folder:
    root = pathlib.Path(shutil.copytree(EXAMPLES, f"{folder}/examples", ignore=shutil.ignore_patterns("scx-out")))
    for source in sorted(root.glob("src/*.sol")):
        times = [measure(root, f"src/{source.name}", f"--engine={engine}")[:2] for engine in ("evm", "auto")]
        print(f"{source.stem:16} evm {times[0][0]:.2f} s ({times[0][1]:.2f} CPU)   auto {times[1][0]:.2f} s ({times[1][1]:.2f} CPU)")

    # The repaired auction, where the ring raises the bid that it sees, without limit.
    auction = (root / "src/AuctionFixed.sol").read_text()
    raises = "{highestBid + 1, highestBid + 2} by bob, carol"
    (root / "src/Large.sol").write_text(auction.replace("{1 ether, 3 ether} by bob, carol times 1", raises))
    _, cpu, peak, report = measure(root, "src/Large.sol", "--engine=evm", "--max-states=1000000", runs=1)
    search = report["contracts"][0]["search"]
    print(f"large auction: {search['states']} states, {search['transitions']} transitions, {search['seconds']:.1f} s "
          f"({cpu:.1f} CPU), {search['transitions'] / search['seconds']:.0f} transitions/s, {peak:.0f} MiB")
