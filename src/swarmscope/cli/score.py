import json
from pathlib import Path

import click

from swarmscope.cli.options import FILE, MODEL, with_settings
from swarmscope.cli.reading import progress_bar, read_texts
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings

_BATCH = 128


@click.command()
@click.argument("file", type=FILE)
@with_settings(*MODEL)
def score(file: Path, settings: Settings) -> None:
    """Print R, E, sigma and n of the lines in a file, or in all the files of a folder, as JSON.

    Each line that is not blank is one text, and R needs three. E is the mean cosine of all pairs of texts, sigma
    their standard deviation, and R = E / sigma.
    """
    from swarmscope.detectors.coherence.r_score import MIN_TEXTS, r_score
    from swarmscope.embeddings.backends import load_embedder

    texts = read_texts(file, settings)
    if len(texts) < MIN_TEXTS:
        raise SwarmscopeError(f"R needs at least {MIN_TEXTS} texts, one a line, and {file} has {len(texts)}")
    embedder = load_embedder(settings.changed({"embedding": {"exact": True}}))
    with progress_bar() as progress:
        starts = progress.track(range(0, len(texts), _BATCH), description="Embedding")
        result = r_score([vector for start in starts for vector in embedder.embed(texts[start : start + _BATCH])])
    click.echo(json.dumps((result._asdict() if result else {}) | {"n": len(texts)}))
