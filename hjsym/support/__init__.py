"""Files, tables, figures, progress and long runs. Nothing here knows any mathematics."""
