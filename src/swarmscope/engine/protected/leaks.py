from swarmscope.reading import lexicon


def declines(text: str) -> bool:
    return bool(lexicon.phrases("protected.declining").search(text[:250]))
