"""One module for each framework or coding agent. Importing this package imports none of them."""
