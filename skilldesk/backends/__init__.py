"""Ways to reach a model, for the judge and the router. Each only carries a prompt there and a reply back."""
