// error: cannot unroll i: the affine.for on line 4 has the attribute 'my.note', whose meaning is unknown
