"""Map the store's rows to values, column by column."""
