"""Loop and memory rewrites as plain functions, which both passes and schedules call."""
