"""The one gate to the outside. What comes out of it holds no reference to what stays behind."""
