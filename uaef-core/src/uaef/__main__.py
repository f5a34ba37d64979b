from uaef.cli import main

main()
