"""Carrying handoffs to a remote A2A agent, as the worker for the name that stands for it."""
