"""What only the blueberry chapters and verdicts use."""
