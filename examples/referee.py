"""Check a draft, list what needs correcting, and write a report to send to its author."""

from pathlib import Path

import hjsym

findings = hjsym.check_file(Path(__file__).with_name("draft.tex"))
for finding in findings:
    print(f"line {finding.line:>2}  {finding.verdict:<8}  {finding.label}")
    if finding.corrected:
        print(f"         the right side should be {finding.corrected}")
findings.save_report("draft.html")
