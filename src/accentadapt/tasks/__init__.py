"""What participants are asked to do. Each task scores its responses, simulates them, and gives their likelihood."""

from accentadapt.design.spec import TaskName
from accentadapt.tasks.base import Task
from accentadapt.tasks.categorization import Categorization
from accentadapt.tasks.rating import Rating
from accentadapt.tasks.transcription import Transcription

TASKS: dict[TaskName, Task] = {task.name: task for task in (Rating(), Categorization(), Transcription())}
