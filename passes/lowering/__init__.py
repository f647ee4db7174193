"""Rules that spell operators out, or take them to another opset."""
