"""Many photographs."""
