"""The formats that predictions come in and go out in."""
