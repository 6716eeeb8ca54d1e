"""One self-contained HTML page for a screen.

Python computes every number and writes every sentence. The page's script only sorts, filters and draws.

verdict and listing (words) and block (a chunk's pictures, packed) → page, with templates/.
"""
