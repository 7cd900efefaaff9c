"""The Team page and its tabs."""
