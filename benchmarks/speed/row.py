"""One line of the benchmark's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float
    agree: bool
    evidence: str

    def __str__(self) -> str:
        times = f"{self.ours:.1f} s | {self.theirs:.1f} s | {self.theirs / self.ours:.1f}x | {self.target:g}x"
        return f"| {self.work} | {self.peer} | {times} | {'Yes' if self.agree else 'NO'}: {self.evidence} |"


HEADER = "| Work | Peer | Ours | Peer's | Ratio | Target | Results agree |\n|---|---|---|---|---|---|---|"
