"""The polyhedral model of a function: instances, accesses, values and dataflow."""
