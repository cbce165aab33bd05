"""Honours a takedown: `forget` keeps text out of later releases, and `gc` out of the cache."""
