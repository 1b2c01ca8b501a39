"""Free text gives scikit-learn's TF-IDF, in bounded space."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from imblearn_eus import TableEncoder
from imblearn_eus._tables import free_text as text

pytest.importorskip("pandas")


def test_the_sparse_outputs_are_the_tf_idf_of_words_and_of_their_parts(table):
    notes = table[["note"]].dropna().drop_duplicates().replace("42", "4200", regex=True)
    ours = TableEncoder()._fit_parse(notes).sparse()
    options = {"sublinear_tf": True, "min_df": 2}
    words = TfidfVectorizer(ngram_range=(1, 2), **options)
    parts = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options)
    theirs = [each.fit_transform(notes["note"]) for each in (words, parts)]
    expected = sum((X @ X.T).toarray() for X in theirs) / 2
    assert_allclose((ours @ ours.T).toarray(), expected, atol=1e-9)


def test_the_dense_outputs_carry_the_words(table):
    notes = table[["note"]].dropna()
    y = notes["note"].str.contains("fox")
    encoder = TableEncoder().fit(notes[:150])
    X = encoder.transform(notes)
    model = LogisticRegression(C=100).fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) > 0.95
    assert_allclose(X[:, -3], np.log(notes["note"].str.len()))


def test_much_text_gets_a_bounded_number_of_terms_in_blocks(table, monkeypatch):
    monkeypatch.setattr(text, "_MAX_TERMS", 50)
    monkeypatch.setattr(text, "_MAX_CHARACTERS_FOR_PARTS", 1000)
    encoder = TableEncoder()
    whole = encoder._fit_parse(table[["note"]]).sparse()
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(text, "_SAMPLE_CHARACTERS", 0)
    assert whole.shape == (240, 50)
    assert (encoder._parse(table).sparse() != whole).nnz == 0


def test_texts_with_no_term_in_common():
    encoder = TableEncoder(kinds={0: "text"})
    assert encoder.fit_transform([["a"], [None]])[:, -1].tolist() == [0, 1]
