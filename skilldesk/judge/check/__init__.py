"""An author's check of their own skills."""
