"""`python -m causalith`."""

from causalith.cli import main

raise SystemExit(main())
