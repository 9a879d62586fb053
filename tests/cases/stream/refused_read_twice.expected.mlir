// error: cannot stream t: @two_j reads its element [2] twice; buffer_at or reuse_at can change that
