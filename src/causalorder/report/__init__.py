"""How results are shown.

`wording` has every sentence. `pages` arranges each kind of result as plain `blocks`, which `html` and the terminal both
render. `figures` draws. Results reach all this through `presenter`.
"""
