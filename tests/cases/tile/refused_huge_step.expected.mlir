// error: cannot tile i: in steps of 9223372036854775808, %i could overflow 64 bits
