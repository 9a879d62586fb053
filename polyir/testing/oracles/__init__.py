"""Random loop nests, and what a trace of their accesses says about claims on them."""
