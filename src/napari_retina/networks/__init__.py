"""The U-Nets, their inputs and their weights."""
