"""Execute the chapters, build the site, and write the course material."""


class BookError(Exception):
    """A failure that the command reports in words, without a traceback."""
