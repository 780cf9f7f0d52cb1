"""The kernel that walks."""
