"""Operations on sets and relations, below their public classes."""
