"""Removes passages that recur across many texts. It runs between read and measure."""
