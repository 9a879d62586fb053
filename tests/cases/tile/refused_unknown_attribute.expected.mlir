// error: cannot tile i, j: the affine.for on line 3 has the attribute 'my.note', whose meaning is unknown
