// error: cannot unroll z: in @f, no loop is called 'z'; there are i (line 3), j (line 5)
