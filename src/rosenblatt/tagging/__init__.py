"""The sequence tagger: templates, weights, decoding, training, span scores and NLTK's models."""
