// error: cannot tile i, j: the nest is not perfect: line 5 is between its loops; try make_perfect
