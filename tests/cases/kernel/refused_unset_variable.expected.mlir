// error: line 9: column 12: 'x' is not given a number on every path through line 7
