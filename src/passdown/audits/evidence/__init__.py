"""Losses that the record proves, by what the agents did."""
