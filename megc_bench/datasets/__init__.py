"""One adapter a dataset: files in, typed labels out."""
