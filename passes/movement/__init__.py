"""Rules for operators that move data: reshaping, transposing, cutting, joining and gathering."""
