from rdfkge.cli.main import main

main()
