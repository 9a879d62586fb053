// error: cannot make i perfect: the affine.for on line 6 has the attribute 'my.note', whose meaning is unknown
