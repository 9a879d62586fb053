// error: cannot interchange i and j: %B and %A may overlap; noalias=True rules that out
