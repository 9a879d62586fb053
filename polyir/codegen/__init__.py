"""The C++ generator. HLS pragmas come in through a hook."""
