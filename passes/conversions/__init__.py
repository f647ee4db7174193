"""Conversions for deployment: another opset, batch, layout or element type."""
