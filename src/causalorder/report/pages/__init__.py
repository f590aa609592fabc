"""What each kind of result shows, as blocks: on a page, in a notebook and in the terminal."""
