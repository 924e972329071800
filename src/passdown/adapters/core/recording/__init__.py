"""What happened: who spoke, who has the work, how each call ended, and what the application removed.

Nothing here stops a call or changes a request.
"""
