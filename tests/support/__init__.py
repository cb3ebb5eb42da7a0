"""What the tests share: real tools, a network of their own, and a scripted model."""
