"""What the probes and the teacher leave for the choice."""

PROBE_FILE = "probe.json"
TEACHER_FILE = "teacher.json"
