"""All workloads and peers. Each area of the product brings its own, and ways to measure them."""

import chunked_arrays
import peers
import python_code
import table_workloads
import token_workloads
import workloads

_WITH_PEERS = (table_workloads, chunked_arrays, token_workloads)
_AREAS = (python_code, *_WITH_PEERS)

WORKLOADS = {name: w for area in (workloads, *_AREAS) for name, w in area.WORKLOADS.items()}
PEERS = {name: peer for area in (peers, *_WITH_PEERS) for name, peer in area.PEERS.items()}
MEASURES = {name: measure for area in _AREAS for name, measure in area.MEASURES.items()}
