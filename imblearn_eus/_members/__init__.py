"""The kinds of member, and how they are fitted and scored."""
