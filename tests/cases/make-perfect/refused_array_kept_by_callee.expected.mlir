// error: cannot make i perfect: %row is no number, so it cannot be kept between iterations
