"""What the record proves: an agent's words set against its calls, and one call against another."""
