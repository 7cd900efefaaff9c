"""What differs between the places that git repositories are kept. `GitHost` is any of them."""
