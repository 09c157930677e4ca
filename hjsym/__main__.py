"""`python -m hjsym` is the `hjsym` command."""

from hjsym.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
