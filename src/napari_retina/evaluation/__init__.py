"""Agreement with graders and labelled photographs."""
