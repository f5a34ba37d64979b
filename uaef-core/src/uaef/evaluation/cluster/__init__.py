"""Runs a plan on the workers of a Dask cluster.

The client reads the input, deals it out, and alone holds the concurrency limit and the budget.
Each worker runs one long task, which scores what it is dealt and asks before every request. So no
worker's death can lose shared state, and the Dask scheduler needs nothing of UAEF.
"""

from uaef.evaluation.cluster.scheduler import ClusterScheduler

__all__ = ["ClusterScheduler"]
