from gist.cli.main import main

main()
