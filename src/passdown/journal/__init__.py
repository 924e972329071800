"""Reading and appending one run's events, and the tables that are derived from them."""
