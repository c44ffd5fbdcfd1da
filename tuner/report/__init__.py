"""Sections built once, and the renderers that show them."""
