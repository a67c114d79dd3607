from sameplace.cli import main

main()
