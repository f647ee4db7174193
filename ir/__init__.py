"""What every layer needs of xDSL beyond its public interface."""
