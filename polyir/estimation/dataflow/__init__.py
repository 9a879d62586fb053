"""Tasks that run side by side, and the streams and buffers between them."""
