"""Streams: what all dialects' stream ops share, and the records of Stream-HLS and Allo."""
