"""Models written as outlines, and samples from them."""
