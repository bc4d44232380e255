"""The exact and symbolic arithmetic."""
