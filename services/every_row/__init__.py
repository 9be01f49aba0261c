"""A model for every row: the host makes the calls, and a plain cell reads their stored answers."""
