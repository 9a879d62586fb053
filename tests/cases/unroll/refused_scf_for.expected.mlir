// error: cannot unroll i: the scf.for on line 6 is not an affine.for
