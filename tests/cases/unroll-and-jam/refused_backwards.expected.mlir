// error: cannot unroll and jam i: it would reverse the flow dependence on %a, from line 9 at i=1, j=2 to line 6 at i=2, j=1
