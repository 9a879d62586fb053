// error: cannot unroll i: %r would not stay a valid symbol
