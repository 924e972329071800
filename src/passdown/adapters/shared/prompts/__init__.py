"""Reading a framework's message list, and adding to it."""
