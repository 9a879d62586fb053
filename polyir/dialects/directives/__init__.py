"""HLS directives, read from and written in the spelling of every dialect."""
