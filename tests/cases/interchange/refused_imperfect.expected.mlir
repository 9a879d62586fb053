// error: cannot interchange i and j: the nest is not perfect: line 5 is between its loops; try make_perfect
