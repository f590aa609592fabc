"""Matplotlib figures, sized in points to be read on a printed page."""
