// error: line 10: column 5: a kernel cannot hold 'while'
