from paddleline.cli.app import main

main()
