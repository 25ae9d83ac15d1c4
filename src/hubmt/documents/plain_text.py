"""In plain text each line is a segment."""

from .document import Job, as_text


@as_text
def convert(text: str, job: Job) -> str:
    return "\n".join(line and job.translate_text(line) for line in text.split("\n"))
