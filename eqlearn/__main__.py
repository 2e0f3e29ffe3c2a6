from eqlearn.cli import main

main()
