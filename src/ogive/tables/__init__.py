"""Reading the tables that instruments and spreadsheets write."""
