"""Rules, and the gate that checks each tool call against them."""
