"""The networks in torch. Only training imports them."""
