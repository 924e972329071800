"""What a shell command does, as far as its text shows."""
