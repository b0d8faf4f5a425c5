from fruitlib.commands.cli import main

raise SystemExit(main())
