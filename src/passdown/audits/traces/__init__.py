"""Finding the hops of a transcript or a run, each with what its sender had and what its receiver did."""
