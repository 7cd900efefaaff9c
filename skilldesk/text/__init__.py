"""Other people's text: showing it safely, its words, language and secrets, and its meaning as a vector."""
