"""Reading the tables that instruments and spreadsheets write."""

from ogive.tables.reading import read_table
from ogive.tables.selection import Selection
from ogive.tables.table import Table

__all__ = ["Selection", "Table", "read_table"]
