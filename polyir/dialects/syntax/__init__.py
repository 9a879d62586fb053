"""Pieces of op syntax that several dialects share."""
