"""What makes the generated code read as if a person had written it, without changing its bits."""
