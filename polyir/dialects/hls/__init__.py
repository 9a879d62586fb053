"""ScaleHLS's hls dialect."""
