"""Joining submissions to labels, and scoring them: what the commands and the Python API share."""
