"""``python -m scnetbench``."""

from .cli import main

main()
