"""What only the pear chapters use."""
