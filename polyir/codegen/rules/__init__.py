"""The rules that write each kind of op; `table.py` joins them."""
