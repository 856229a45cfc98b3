"""The files that `explain_table` writes: `page` makes the report, and `files` puts all three in place."""
