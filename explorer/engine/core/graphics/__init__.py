"""The fixed-function pipeline, between a draw's vertex waves and its pixel waves and after them."""
