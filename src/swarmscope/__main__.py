from swarmscope.cli.main import main

main()
