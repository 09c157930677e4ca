"""`python -m checker FILE` prints what it has checked, and exits 0 only if the certificate is valid."""

import sys

from .document import VALUE_FORMAT, Rejected, load


def check_file(path: str) -> str:
    document = load(path)
    if document["format"] == VALUE_FORMAT:
        from .value import check_value  # only a value needs python-flint

        return check_value(document)
    from .proof import check_proof

    return check_proof(document)


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] in ("-h", "--help"):
        print("usage: python -m checker FILE", file=sys.stderr)
        return 2
    try:
        print(check_file(arguments[0]))
    except Rejected as reason:
        print(f"{arguments[0]} is rejected: {reason}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"{error}; to check a value, run: pip install python-flint", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
