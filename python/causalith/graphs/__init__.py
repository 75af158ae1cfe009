"""Directed acyclic graphs over labelled nodes."""
