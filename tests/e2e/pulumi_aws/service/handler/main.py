from greeting import GREETING


def handle(event: object, context: object) -> str:
    return GREETING
