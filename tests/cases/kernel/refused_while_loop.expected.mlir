// error: line 7: column 5: a kernel cannot hold 'while'
