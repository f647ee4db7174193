"""What is known of a value: tensors, symbolic sizes and facts."""
