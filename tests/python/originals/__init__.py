"""What MXNet, TensorFlow and DALI make of the adapters' test cases.

Each module here runs a case on the original or on Feedline's adapter. Ordinarily the original's
results come from stored/. With FEEDLINE_PEERS naming the folder of the benchmarks' environments,
the original runs, and its results are stored anew.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
ENVIRONMENTS = os.environ.get("FEEDLINE_PEERS")

# For the peers, and the client of MXNet's interface.
sys.path.append(str(TESTS.parents[1] / "bench"))


def run_original(peer_name, cases, folder):
    """Runs the cases in `folder`, in the peer's own environment."""
    from peers import PEERS, install

    python = install(PEERS[peer_name], Path(ENVIRONMENTS))
    assert python, f"{peer_name} would not install"
    script = f"""
import json, sys
from originals.on_{PEERS[peer_name].environment} import on_original
results = {{name: on_original(case) for name, case in json.load(sys.stdin).items()}}
json.dump(results, open(sys.argv[1], "w"))
"""
    results = folder / ".results.json"
    subprocess.run(
        [python, "-c", script, results],
        input=json.dumps(cases),
        text=True,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(TESTS)},
        check=True,
        timeout=600,
    )
    return json.loads(results.read_text())


def original_results(peer_name, cases, folder):
    stored = TESTS / "stored" / f"{peer_name}.json"
    if ENVIRONMENTS:
        lines = (
            f"{json.dumps(name)}:{json.dumps(result, separators=',:')}"
            for name, result in run_original(peer_name, cases, folder).items()
        )
        stored.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return json.loads(stored.read_text())
