// error: cannot unroll i: its trip count has no constant bound; give a factor
