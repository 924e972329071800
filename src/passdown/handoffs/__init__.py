"""Sending, claiming, briefing and finishing handoffs."""
