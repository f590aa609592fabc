"""Reading and writing files. Each format's library is loaded only when a file of that format is used."""

from causalorder.io.graphs import read_graph, write_graph
from causalorder.io.knowledge import read_knowledge, write_knowledge
from causalorder.io.scores import read_scores, write_scores
from causalorder.io.tables import read_table, write_table
from causalorder.io.variables import read_variables

__all__ = [
    "read_graph",
    "read_knowledge",
    "read_scores",
    "read_table",
    "read_variables",
    "write_graph",
    "write_knowledge",
    "write_scores",
    "write_table",
]
