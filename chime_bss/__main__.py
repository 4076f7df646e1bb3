"""`python -m chime_bss` is the `chime-bss` command."""

from chime_bss.cli.main import main

if __name__ == "__main__":
    main(prog_name="chime-bss")
