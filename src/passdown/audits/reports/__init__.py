"""An audit's result, and the ways to show it."""
