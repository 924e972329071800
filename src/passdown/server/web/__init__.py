"""What every request passes through: host, origin, token and limits, and the form of errors."""
