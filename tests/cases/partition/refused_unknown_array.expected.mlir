// error: cannot partition C: no array is called 'C'; there are %A, %B
