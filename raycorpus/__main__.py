from raycorpus.cli.main import main

main()
