"""Members as they leave the workspace."""
