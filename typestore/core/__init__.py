"""The uniquer and its types. Start with `uniquer.py`; nothing here knows of files or targets."""
