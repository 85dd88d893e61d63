"""Statistics on sorted numbers and counted categories, which the built-in monitors share."""
