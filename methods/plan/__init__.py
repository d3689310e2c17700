"""Reading a coloured plan: lighting, colours, cells, parcels, and their outlines. Pictures are (3, rows, columns)."""
