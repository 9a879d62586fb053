// error: cannot buffer a at i: the affine.for on line 4 and the affine.for on line 4 both write %a_buffer, so they cannot be two tasks
