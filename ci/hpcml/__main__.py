import sys

from hpcml.cli.main import main

sys.exit(main())
