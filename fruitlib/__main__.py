from fruitlib.runner.cli import main

raise SystemExit(main())
