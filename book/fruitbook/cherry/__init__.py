"""What only the cherry chapters use."""
