"""What only the walnut chapters use."""
