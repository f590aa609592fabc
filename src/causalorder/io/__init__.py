"""Reading and writing files. Each format's library is loaded only when a file of that format is used."""

from causalorder.io.cells import split_names
from causalorder.io.files import check_outputs, read_text, write_atomically
from causalorder.io.graphs import graph_format, read_graph, write_graph
from causalorder.io.knowledge import knowledge_line, read_knowledge, write_knowledge
from causalorder.io.replacing import check_replaceable
from causalorder.io.scores import check_scores_name, read_scores, write_scores
from causalorder.io.tables import read_table, read_table_for, write_table
from causalorder.io.variables import read_variables, variables_template

__all__ = [
    "check_outputs",
    "check_replaceable",
    "check_scores_name",
    "graph_format",
    "knowledge_line",
    "read_graph",
    "read_knowledge",
    "read_scores",
    "read_table",
    "read_table_for",
    "read_text",
    "read_variables",
    "split_names",
    "variables_template",
    "write_atomically",
    "write_graph",
    "write_knowledge",
    "write_scores",
    "write_table",
]
