"""Icons, translations and built-in word lists."""
