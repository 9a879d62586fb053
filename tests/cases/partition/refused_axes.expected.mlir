// error: cannot partition A: the partition has 3 axes, but the array has 2
