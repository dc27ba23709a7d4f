"""One module for each `--target`. Its `files(name)` gives all but the model's file, by path."""
