"""Files of claims and whole manuscripts, checked line by line, and reports of what was found."""

from hjsym.documents.check import Findings, check_file
from hjsym.documents.finding import Finding

__all__ = ["Finding", "Findings", "check_file"]
