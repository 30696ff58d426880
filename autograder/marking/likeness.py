"""Put like answers next to each other, and find those that are nearly copies."""

import re

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd

# A phrase is this many words in a row. Short answers are alike by chance.
PHRASE, FEWEST_PHRASES, COPY = 4, 15, 0.6


def words(text: str) -> list[str]:
    """Every student has other numbers, so all numbers count as one word."""
    return re.findall(r"\w+", re.sub(r"\d[\d.,]*", "0", text[:50_000].casefold()))


def like_order(texts: list[str]) -> list[int]:
    """Start at the most typical answer, and always go on to the most alike of those left."""
    if len(texts) < 3:
        return list(range(len(texts)))
    counts = HashingVectorizer(analyzer=words, n_features=2**13, alternate_sign=False, norm=None)
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts.transform(texts))
    left, sizes, _ = randomized_svd(weights, 48, n_iter=2, random_state=0)
    places = (left * sizes).astype(np.float32)
    places /= np.linalg.norm(places, axis=1, keepdims=True) + 1e-6
    order, taken, last = [], np.zeros(len(texts), np.float32), places.mean(axis=0)
    for _ in texts:
        order.append(nearest := int(np.argmax(places @ last + taken)))
        taken[nearest], last = -np.inf, places[nearest]
    return order


def near_copies(texts: list[str], given: str) -> dict[int, tuple[int, float]]:
    """For each near copy, its closest match and the share of phrases that they have in common.

    The share is the cosine of the two sets of phrases. Phrases of the `given` text do not count.
    """
    common = _phrases(given)
    own = {i: list(_phrases(text) - common) for i, text in enumerate(texts)}
    long = [i for i in own if len(own[i]) >= FEWEST_PHRASES]
    if len(long) < 2:
        return {}
    phrases = HashingVectorizer(analyzer=list).transform([own[i] for i in long])
    distances, nearest = NearestNeighbors(n_neighbors=1, metric="cosine").fit(phrases).kneighbors()
    pairs = zip(long, nearest[:, 0], 1 - distances[:, 0], strict=True)
    return {i: (long[other], float(share)) for i, other, share in pairs if share >= COPY}


def _phrases(text: str) -> set[str]:
    found = words(text)
    return {" ".join(found[i : i + PHRASE]) for i in range(len(found) - PHRASE + 1)}
