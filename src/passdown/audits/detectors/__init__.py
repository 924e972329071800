"""One detector for each family of loss. Each compares something that was sent with the text that arrived."""
