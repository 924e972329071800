"""The speed table. Each module measures its rows beside a peer or a floor."""
