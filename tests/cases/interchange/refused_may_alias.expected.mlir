// error: cannot interchange i and j: %A and %B may overlap; noalias=True rules that out
