"""One module for each algorithm's report: a result in, a Page out."""
