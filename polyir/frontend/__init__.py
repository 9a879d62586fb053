"""The front ends, and the typed arithmetic that they share."""
