// error: cannot distribute i: it would reverse the flow dependence on %b, from line 10 at i=1 to line 6 at i=2
