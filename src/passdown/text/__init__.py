"""Text, whoever wrote it: decoding, splitting, stemming, redacting and counting."""
