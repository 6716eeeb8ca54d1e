"""Tables in and out. Nothing here fits anything.

cells (a file's raw grid) → header → sources (a table of named columns) → layout (their roles) → gathering → curves.
Responses that are limits or counts go through censoring and counts, and quantal finds the columns of the latter.
Columns with no role go to accounting, and output writes results.
"""

from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.batches import Batch, Curves
from halfmax.files.cells import read_cells
from halfmax.files.curves import read_curves
from halfmax.files.numbers import Notation, Numbers, parse_numbers
from halfmax.files.output import check_output, check_outputs, write_csv, write_table
from halfmax.files.sources import read_table
from halfmax.files.table import Table

__all__ = [
    "Batch",
    "Curves",
    "Notation",
    "Numbers",
    "Table",
    "atomic_write",
    "check_output",
    "check_outputs",
    "check_writable",
    "parse_numbers",
    "read_cells",
    "read_curves",
    "read_table",
    "write_csv",
    "write_table",
]
