// error: cannot fuse i, j and x, y: it would reverse the flow dependence on %t, from line 8 at i=1, j=0 to line 13 at x=0, y=1
