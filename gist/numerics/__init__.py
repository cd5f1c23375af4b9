"""Array types, vector operations, nearest neighbours and small networks, without torch."""
