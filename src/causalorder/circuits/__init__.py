"""Transformer circuits: found from activations or by attribution, and then tested by intervention.

Importing this package loads no torch.
"""

from causalorder.circuits.comparison import Comparison
from causalorder.circuits.finding import find_circuit, find_circuits, record_activations
from causalorder.circuits.references import Reference
from causalorder.circuits.result import Circuit, Circuits
from causalorder.circuits.settings import CircuitSettings
from causalorder.circuits.validation import Validation

__all__ = [
    "Circuit",
    "CircuitSettings",
    "Circuits",
    "Comparison",
    "Reference",
    "Validation",
    "find_circuit",
    "find_circuits",
    "record_activations",
]
