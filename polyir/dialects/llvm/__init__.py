"""What Polygeist leaves of the LLVM dialect. Its other ops and spellings are carried as text."""
