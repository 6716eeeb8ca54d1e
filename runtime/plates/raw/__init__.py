"""Raw screening plates: from signals and a plate map to normalised curves, and each plate's quality.

signals and maps (each a located table) → joining (one table, a row a well) → roles → quality → normalise.
The curves are gathered by the reader of every other table, and scaled afterwards.
"""
