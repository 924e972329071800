"""Reading English closely enough to tell a faithful rewrite from one that lost something."""
