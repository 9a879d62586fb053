// error: cannot interchange i and j: that takes a number beyond 64 bits
