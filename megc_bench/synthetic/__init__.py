"""Animated faces whose expressions are known to the frame."""
