// error: cannot stream t: @swap_i writes [0, 1] before [1, 0], but @swap_x reads them the other way round; buffer_at or reuse_at can change that
