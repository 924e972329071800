"""The rows that the server keeps beside the runs. No event sets them."""
