"""What a skill refers to outside its own folder, and carrying those files with it."""
