"""The one table reader, under every submission, dataset CSV and label workbook."""
