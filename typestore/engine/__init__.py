"""The uniquer, which knows no kind of type. Start with `storage.py` and `uniquer.py`."""
