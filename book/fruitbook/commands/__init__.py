"""The commands `book`, `ablation`, `labs` and `doctor`. No notebook imports them."""
