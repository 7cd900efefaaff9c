"""Ways to reach a model. Each only carries a prompt there and a reply back."""
