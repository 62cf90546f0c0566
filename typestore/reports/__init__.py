"""Layouts for people to read: catalogs of records, comparisons, advice and the picture."""
