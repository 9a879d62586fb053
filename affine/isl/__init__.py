"""Everything that talks to isl, which runs in a worker process."""
