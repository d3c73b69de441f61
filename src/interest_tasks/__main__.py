from interest_tasks.cli import main

main()
