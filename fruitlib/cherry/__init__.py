"""The cherry paper's method, and a better way to do its job."""
