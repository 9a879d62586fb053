// error: cannot tile i, j: it would reverse the flow dependence on %A, from line 7 at i=1, j=1 to line 6 at i=2, j=0
