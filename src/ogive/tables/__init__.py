"""Reading the tables that instruments and spreadsheets write."""

from ogive.tables.reading import read_table
from ogive.tables.table import Selection, Table

__all__ = ["Selection", "Table", "read_table"]
