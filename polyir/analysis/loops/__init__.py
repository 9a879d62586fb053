"""Loop nests: their iteration domains, dependences and bank conflicts."""
