from nia.producers.cli import main

main()
