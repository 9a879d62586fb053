// error: cannot unroll j: %r would not stay a valid symbol
