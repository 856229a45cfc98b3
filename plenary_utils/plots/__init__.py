"""The book's figures. Each function draws on an `ax` and returns it; `style` holds the shared look."""
