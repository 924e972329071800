"""The checks made at each hop. They choose what mattered there, and `wording` or `evidence` judges it."""
