// error: cannot interchange i_inner and j: it would reverse the flow dependence on %A, from line 9 at i_outer=0, i_inner=0, j=1 to line 8 at i_outer=0, i_inner=1, j=0
