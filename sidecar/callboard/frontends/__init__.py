"""The ways to use Callboard from outside the editor. They know only the schema."""
