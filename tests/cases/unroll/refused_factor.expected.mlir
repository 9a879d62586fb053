// error: cannot unroll i: the factor must be a positive 32-bit integer, not 0
