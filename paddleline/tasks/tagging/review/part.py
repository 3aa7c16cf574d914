from paddleline.tasks.text.review import part as text

PART = text.PART
