// error: cannot pipeline i: the ii must be a positive 32-bit integer, not 0
