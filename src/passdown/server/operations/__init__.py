"""Fitting into operations: the webhook and the metrics."""
