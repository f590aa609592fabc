"""Data with a known answer: random DAGs, and rows drawn from additive-noise equations on any DAG."""

from causalorder.simulate.dags import random_dag
from causalorder.simulate.equations import Simulation, simulate

__all__ = ["Simulation", "random_dag", "simulate"]
