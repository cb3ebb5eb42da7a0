"""What verbs are made of: their declaration, their call, and what several of them share."""
