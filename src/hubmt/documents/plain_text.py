"""In plain text each line is a segment."""

from hubmt.text.segment import Segment

from .document import Job, as_text


@as_text
def convert(text: str, job: Job) -> str:
    return "\n".join(line and job.translate(Segment((line,))).text for line in text.split("\n"))
